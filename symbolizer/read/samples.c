#include "read/samples.h"

#include "preload/stipple.h"

#define UNRECORDED_LABEL "[label not recorded]"

static const char *const end_markers[REC_END_KINDS] = {
    [REC_END_DEPTH] = "[stack cut at depth]",  [REC_END_NO_CFI] = "[no unwind info]",
    [REC_END_BAD_CFI] = "[bad unwind info]",   [REC_END_UNREADABLE] = "[unreadable stack]",
    [REC_END_FULL] = "[callers not recorded]",
};

static const char *const loss_markers[REC_COUNTER_SLOTS] = {
    [REC_LOSS_RING_FULL] = "[lost: ring full]",
    [REC_LOSS_RECORDING_FULL] = "[lost: recording full]",
    [REC_LOSS_BETWEEN_TICKS] = "[lost: between ticks]",
};

/* Charges `periods` to the thread's process. A count that cannot be true weighs nothing. */
static struct weight weigh(struct parser *parser, struct parsed_thread *thread, uint64_t periods)
{
    uint64_t period_ns = parser->records.header->period_ns;
    if (!reading_admit(parser->reading, periods, period_ns)) {
        parser->records.is_damaged = true;
        periods = 0;
    }
    thread->parent->counted_ns += periods * period_ns;
    return (struct weight){periods, periods * period_ns};
}

static struct location *locate(struct parser *parser, const struct thread *thread, rec_frame frame)
{
    struct profile *profile = parser->reading->profile;
    guint id = REC_FRAME_MODULE(frame);
    const struct module *module = g_hash_table_lookup(parser->modules, GUINT_TO_POINTER(id));
    if (id == 0) /* a PID alone may come round again, with other code */
        module =
            profile_module(profile, &(struct module){.kind = MODULE_ANONYMOUS,
                                                     .path = "[anonymous]",
                                                     .name = "[anonymous]",
                                                     .pid = thread->process->pid,
                                                     .file_mtime_ns = thread->process->start_ns,
                                                     .machine = parser->records.header->machine});
    if (module)
        return profile_location(profile, module, REC_FRAME_ADDRESS(frame));
    parser->records.is_damaged = true;
    return profile_marker(profile, "[unknown module]");
}

static const char *label_at(struct parser *parser, rec_offset offset)
{
    if (offset == 0)
        return NULL;
    if (offset == REC_LABEL_UNRECORDED)
        return UNRECORDED_LABEL;
    const char *label = g_hash_table_lookup(parser->labels, GUINT_TO_POINTER(offset));
    if (!label) {
        const struct rec_bytes *bytes = records_take_bytes(&parser->records, offset);
        bool is_label = bytes && bytes->data[0] && bytes->size <= STIPPLE_LABEL_MAX;
        parser->records.is_damaged |= !is_label;
        label = is_label ? bytes->data : "[unknown label]";
        g_hash_table_insert(parser->labels, GUINT_TO_POINTER(offset), (gpointer)label);
    }
    return label;
}

const struct sample *samples_add_stack(struct parser *parser, struct parsed_thread *thread,
                                       struct rec_stack_key key, const rec_frame *frames,
                                       uint64_t periods)
{
    struct profile *profile = parser->reading->profile;
    struct ledger *ledger = &parser->reading->ledger;
    if (key.depth == 0 || key.depth > REC_MAX_DEPTH || key.end >= REC_END_KINDS) {
        parser->records.is_damaged = true;
        return NULL;
    }
    struct weight weight = weigh(parser, thread, periods);
    if (weight.periods == 0)
        return NULL;

    GPtrArray *locations = parser->locations;
    g_ptr_array_set_size(locations, 0);
    for (unsigned i = 0; i < key.depth; i++)
        g_ptr_array_add(locations, locate(parser, thread->thread, frames[i]));
    if (key.end != REC_END_ENTRY && parser->records.header->max_depth > 1) {
        g_ptr_array_add(locations, profile_marker(profile, end_markers[key.end]));
        ledger->end_ns[key.end] += weight.ns;
    }
    if (REC_FRAME_MODULE(frames[0]) == 0)
        ledger->anonymous_ns += weight.ns;
    profile->account.sampled_ns += weight.ns;
    const struct stack *stack =
        profile_stack(profile, (struct location **)locations->pdata, locations->len);
    return profile_add_sample(profile, &(struct sample){.thread = thread->thread,
                                                        .stack = stack,
                                                        .label = label_at(parser, key.label),
                                                        .weight = weight});
}

void samples_add_stacks(struct parser *parser, struct parsed_thread *thread,
                        const struct rec_thread *record)
{
    g_autoptr(GPtrArray) stacks = contents_stacks(&parser->records, record);
    uint64_t periods = 0;
    for (guint i = 0; i < stacks->len; i++) {
        const struct rec_stack *stack = stacks->pdata[i];
        const struct sample *sample =
            samples_add_stack(parser, thread, stack->key, stack->frames, stack->periods);
        if (!sample)
            continue;
        rec_offset offset = records_offset(&parser->records, stack);
        g_hash_table_insert(parser->samples, GUINT_TO_POINTER(offset), (gpointer)sample);
        periods += stack->periods;
    }
    parser->drained_periods += periods;
    /* `samples` also counts those whose stacks found no room, or are cut off. */
    parser->reading->profile->account.signals += MIN(record->samples, periods);
}

const struct sample *samples_add_loss(struct parser *parser, struct parsed_thread *thread,
                                      unsigned kind, uint64_t periods)
{
    struct profile *profile = parser->reading->profile;
    struct weight weight = weigh(parser, thread, periods);
    parser->reading->ledger.loss_ns[kind] += weight.ns;
    if (weight.periods == 0 || kind == REC_LOSS_PAUSED)
        return NULL;
    struct location *marker =
        profile_marker(profile, loss_markers[kind] ? loss_markers[kind] : "[lost]");
    profile->account.lost_ns += weight.ns;
    profile->account.lost_periods += weight.periods;
    /* Where labels are in use, lost time may well have had one. */
    const char *label = g_hash_table_size(parser->labels) ? UNRECORDED_LABEL : NULL;
    return profile_add_sample(profile, &(struct sample){.thread = thread->thread,
                                                        .stack = profile_stack(profile, &marker, 1),
                                                        .label = label,
                                                        .weight = weight});
}

void samples_add_losses(struct parser *parser, struct parsed_thread *thread,
                        const uint64_t losses[REC_COUNTER_SLOTS])
{
    for (unsigned kind = 0; kind < REC_COUNTER_SLOTS; kind++)
        samples_add_loss(parser, thread, kind, losses[kind]);
}

void samples_extend_life(struct parser *parser, const struct thread *thread, uint64_t time_ns)
{
    struct process *process = parser->reading->profile->processes->pdata[thread->process->index];
    process->end_ns = MAX(process->end_ns, parser_time_since_1970(parser, time_ns));
}

void samples_add_moment(struct parser *parser, const struct sample *sample, uint64_t time_ns,
                        double periods)
{
    double ns = periods * (double)parser->records.header->period_ns;
    struct moment moment = {.time_ns = parser_time_since_1970(parser, time_ns),
                            .sample = sample,
                            .weight = {(uint64_t)(periods + 0.5), (uint64_t)(ns + 0.5)}};
    g_array_append_val(parser->reading->profile->moments, moment);
    samples_extend_life(parser, sample->thread, time_ns);
}

void samples_add_one(struct parser *parser, struct parsed_thread *thread, struct rec_stack_key key,
                     const rec_frame *frames, uint32_t periods, uint64_t time_ns)
{
    const struct sample *sample = samples_add_stack(parser, thread, key, frames, periods);
    if (sample) {
        parser->reading->profile->account.signals++;
        samples_add_moment(parser, sample, time_ns, periods);
    }
}

void samples_add_ring(struct parser *parser, const struct rec_ring *ring)
{
    struct parsed_thread *thread =
        g_hash_table_lookup(parser->threads, GUINT_TO_POINTER(ring->owner));
    g_autoptr(GPtrArray) entries = contents_ring_entries(&parser->records, ring);
    parser->records.is_damaged |= !thread && ring->head != ring->tail;
    for (guint i = 0; thread && i < entries->len; i++) {
        const struct rec_sample *entry = entries->pdata[i];
        samples_add_one(parser, thread, entry->key, entry->frames, entry->periods, entry->time_ns);
    }
}

static const struct sample *sample_of(struct parser *parser, const struct rec_moment *moment)
{
    const struct sample *sample =
        g_hash_table_lookup(parser->samples, GUINT_TO_POINTER(moment->stack));
    return sample && moment->periods > 0 ? sample : NULL;
}

void samples_add_timeline(struct parser *parser)
{
    const struct rec_timeline *timeline = &parser->records.header->timeline;
    g_autoptr(GPtrArray) moments = contents_moments(&parser->records);
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    uint64_t periods = 0;
    for (guint i = 0; i < moments->len; i++) {
        const struct rec_moment *moment = moments->pdata[i];
        if (sample_of(parser, moment)) {
            g_ptr_array_add(kept, (gpointer)moment);
            periods += moment->periods;
        }
    }
    /* A reservoir's moments stand for the rest too, and never for more than was counted. */
    bool is_reservoir = timeline->offered > kept->len && !parser->records.is_cut_short;
    double scale = 1;
    if (periods > 0 && (is_reservoir || periods > parser->drained_periods))
        scale = (double)parser->drained_periods / (double)periods;
    for (guint i = 0; i < kept->len; i++) {
        const struct rec_moment *moment = kept->pdata[i];
        samples_add_moment(parser, sample_of(parser, moment), moment->time_ns,
                           moment->periods * scale);
    }
}
