/* A sample goes from its ring to the log, and only then into a counter. So rings and counters are
 * read before the log, which then tells what each of them held. */
#include "read/recent.h"

#include "read/log.h"
#include "read/samples.h"

/* A stack's count, or one of a thread's losses. */
struct counter {
    struct parsed_thread *thread;
    const struct rec_stack *stack; /* NULL for a loss */
    unsigned loss;
    uint64_t older; /* what it held where the log begins */
    bool is_logged;
    double periods; /* in the period */
    const struct sample *sample;
};

struct event {
    struct counter *counter;
    uint64_t time_ns;
    double periods;
};

struct recent {
    struct parser *parser;
    struct log log;
    GHashTable *counters; /* by the stack's offset, or by the thread's plus the kind of loss */
    GArray *events;
    uint64_t from_ns, to_ns; /* on the recording's clock */
};

static uint64_t on_own_clock(const struct rec_header *header, uint64_t time_ns)
{
    uint64_t zero_ns = header->start_realtime_ns - header->start_ns;
    __int128_t own_ns = (__int128_t)time_ns - (int64_t)zero_ns;
    return (uint64_t)CLAMP(own_ns, 0, (__int128_t)UINT64_MAX);
}

static bool holds(const struct recent *recent, uint64_t time_ns)
{
    return recent->from_ns <= time_ns && time_ns < recent->to_ns;
}

static struct counter *new_counter(struct recent *recent, rec_offset key, struct counter counter)
{
    struct counter *copy = g_memdup2(&counter, sizeof counter);
    g_hash_table_insert(recent->counters, GUINT_TO_POINTER(key), copy);
    return copy;
}

static void list_counters(gpointer offset, gpointer parsed, gpointer data)
{
    struct recent *recent = data;
    struct records *records = &recent->parser->records;
    struct parsed_thread *thread = parsed;
    const uint64_t *losses = thread->record ? thread->record->losses : records->header->losses;
    for (unsigned kind = 0; kind < REC_COUNTER_SLOTS; kind++)
        if (losses[kind])
            new_counter(recent, GPOINTER_TO_UINT(offset) + kind,
                        (struct counter){.thread = thread, .loss = kind, .older = losses[kind]});
    g_autoptr(GPtrArray) stacks = thread->record ? contents_stacks(records, thread->record) : NULL;
    for (guint i = 0; stacks && i < stacks->len; i++) {
        const struct rec_stack *stack = stacks->pdata[i];
        new_counter(recent, records_offset(records, stack),
                    (struct counter){.thread = thread, .stack = stack, .older = stack->periods});
    }
}

static struct counter *counter_of(struct recent *recent, struct parsed_thread *thread,
                                  const struct rec_recent *entry)
{
    bool is_loss = entry->counted_in < REC_COUNTER_SLOTS;
    rec_offset key = entry->counted_in + (is_loss ? entry->thread : 0);
    struct counter *counter = g_hash_table_lookup(recent->counters, GUINT_TO_POINTER(key));
    if (counter)
        return counter;
    if (is_loss)
        return new_counter(recent, key,
                           (struct counter){.thread = thread, .loss = entry->counted_in});
    const struct rec_stack *stack = records_take_one(&recent->parser->records, RECORD_STACK, key);
    return stack ? new_counter(recent, key, (struct counter){.thread = thread, .stack = stack})
                 : NULL;
}

static void add_event(struct recent *recent, struct counter *counter, uint64_t time_ns,
                      double periods)
{
    g_array_append_vals(recent->events, &(struct event){counter, time_ns, periods}, 1);
}

/* Entries from before `first_ns` are left to the estimate. */
static void add_entry(struct recent *recent, const struct rec_recent *entry, bool needs_older,
                      uint64_t first_ns)
{
    struct parser *parser = recent->parser;
    struct parsed_thread *thread =
        g_hash_table_lookup(parser->threads, GUINT_TO_POINTER(entry->thread));
    if (!thread) /* it began while the file was read */
        return;
    bool has_stack = entry->counted_in >= REC_COUNTER_SLOTS;
    if (has_stack || entry->counted_in == REC_LOSS_RECORDING_FULL)
        thread->drained_ns = MAX(thread->drained_ns, entry->time_ns);
    samples_extend_life(parser, thread->thread, entry->time_ns);
    bool is_wanted = holds(recent, entry->time_ns) && entry->time_ns >= first_ns;
    bool is_counted = needs_older || (is_wanted && !entry->key.depth);
    struct counter *counter = is_counted ? counter_of(recent, thread, entry) : NULL;
    if (counter && !counter->is_logged) {
        counter->older = entry->before;
        counter->is_logged = true;
    }
    if (is_wanted && entry->key.depth) {
        samples_add_one(parser, thread, entry->key, (const rec_frame *)(entry + 1), entry->periods,
                        entry->time_ns);
    } else if (is_wanted && counter) {
        counter->periods += entry->periods;
        parser->reading->profile->account.signals += has_stack;
        add_event(recent, counter, entry->time_ns, entry->periods);
    }
}

static void add_ring(struct recent *recent, const struct rec_ring *ring)
{
    struct parser *parser = recent->parser;
    struct parsed_thread *thread =
        g_hash_table_lookup(parser->threads, GUINT_TO_POINTER(ring->owner));
    g_autoptr(GPtrArray) entries = contents_ring_entries(&parser->records, ring);
    for (guint i = 0; thread && i < entries->len; i++) {
        const struct rec_sample *entry = entries->pdata[i];
        samples_extend_life(parser, thread->thread, entry->time_ns);
        if (entry->time_ns > thread->drained_ns && holds(recent, entry->time_ns))
            samples_add_one(parser, thread, entry->key, entry->frames, entry->periods,
                            entry->time_ns);
    }
}

/* The reservoir tells when the time before the log was spent and, if `weighs`, how much of it. */
static void add_reservoir(struct recent *recent, bool weighs)
{
    struct parser *parser = recent->parser;
    g_autoptr(GPtrArray) moments = contents_moments(&parser->records);
    double scale = MAX((double)parser->records.header->timeline.offered / MAX(moments->len, 1), 1);
    double signals = 0;
    for (guint i = 0; i < moments->len; i++) {
        const struct rec_moment *moment = moments->pdata[i];
        struct counter *counter =
            g_hash_table_lookup(recent->counters, GUINT_TO_POINTER(moment->stack));
        if (!counter || moment->time_ns >= recent->log.since_ns || !holds(recent, moment->time_ns))
            continue;
        add_event(recent, counter, moment->time_ns, moment->periods * scale);
        counter->periods += weighs ? moment->periods * scale : 0;
        signals += scale;
    }
    parser->reading->profile->account.signals += (uint64_t)MIN(signals, (double)UINT32_MAX);
}

/* Losses have no place in the reservoir, and are taken to have come evenly. */
static void estimate_loss(struct recent *recent, struct counter *counter)
{
    const struct rec_process *process = counter->thread->parent->record;
    uint64_t start_ns = process->start_ns, end_ns = MIN(recent->log.since_ns, process->end_ns);
    uint64_t from_ns = MAX(recent->from_ns, start_ns), to_ns = MIN(recent->to_ns, end_ns);
    if (from_ns < to_ns)
        counter->periods +=
            (double)counter->older * (double)(to_ns - from_ns) / (double)(end_ns - start_ns);
}

static uint64_t whole_periods(double periods)
{
    return (uint64_t)MIN(periods + 0.5, (double)MOST_WEIGHT);
}

static void add_counters(struct recent *recent, bool takes_older, bool estimates_older)
{
    struct parser *parser = recent->parser;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, recent->counters);
    for (gpointer value; g_hash_table_iter_next(&iterator, NULL, &value);) {
        struct counter *counter = value;
        const struct rec_stack *stack = counter->stack;
        if (estimates_older && !stack)
            estimate_loss(recent, counter);
        uint64_t periods =
            bounded_sum(whole_periods(counter->periods), takes_older ? counter->older : 0);
        counter->periods = (double)periods;
        if (periods)
            counter->sample =
                stack
                    ? samples_add_stack(parser, counter->thread, stack->key, stack->frames, periods)
                    : samples_add_loss(parser, counter->thread, counter->loss, periods);
    }
    for (guint i = 0; i < recent->events->len; i++) {
        const struct event *event = &g_array_index(recent->events, struct event, i);
        struct counter *counter = event->counter;
        double periods = MIN(event->periods, counter->periods); /* never more than was counted */
        counter->periods -= periods;
        if (counter->sample && periods > 0)
            samples_add_moment(parser, counter->sample, event->time_ns, periods);
    }
}

void recent_add_samples(struct parser *parser, const struct input_file *input)
{
    const struct rec_header *header = parser->records.header;
    g_autoptr(GHashTable) counters = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(struct event));
    struct recent recent = {.parser = parser,
                            .log = log_read(input, header),
                            .counters = counters,
                            .events = events,
                            .from_ns = on_own_clock(header, parser->reading->period->from_ns),
                            .to_ns = on_own_clock(header, parser->reading->period->to_ns)};
    bool needs_older =
        recent.from_ns < MIN(recent.log.since_ns, recent.to_ns) && recent.to_ns > header->start_ns;
    if (needs_older) {
        g_hash_table_foreach(parser->threads, list_counters, &recent);
        log_clear(&recent.log);
        recent.log = log_read(input, header);
    }
    bool is_exact = !needs_older || (recent.from_ns <= header->start_ns &&
                                     recent.to_ns >= recent.log.since_ns && !recent.log.has_gaps);
    for (guint i = 0; i < recent.log.entries->len; i++)
        add_entry(&recent, recent.log.entries->pdata[i], needs_older,
                  is_exact ? 0 : recent.log.since_ns);
    for (guint i = 0; i < parser->contents.rings->len; i++)
        add_ring(&recent, parser->contents.rings->pdata[i]);
    if (needs_older)
        add_reservoir(&recent, !is_exact);
    add_counters(&recent, needs_older && is_exact, !is_exact);
    parser->reading->profile->account.filter.is_estimate |= !is_exact;
    log_clear(&recent.log);
}
