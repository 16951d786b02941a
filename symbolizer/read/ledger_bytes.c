#include "read/ledger_bytes.h"

#include <stddef.h>
#include <string.h>

#include "model/profile.h"

/* Named rows of little-endian numbers: the counters, the rolls' counts and names, and the runs. */
enum row_kind {
    ROW_COUNTER, /* its place in `counters`, its index there, its value */
    ROW_ROLL,    /* the roll, its count, whether it has more names; the text is a name */
    ROW_RUN,     /* the fields of a run; the text is its id */
    ROW_PERF,    /* the error and the rate */
    ROW_LIMITS,  /* granularity, resolution and whether a JVM ran */
};

/* Its text follows, ended by a zero. */
struct row {
    uint64_t kind, numbers[4];
};

_Static_assert(ROLL_FULL == 13, "packs store the rolls' numbers: raise their format's version");

#define COUNTERS(member)                                                                       \
    {                                                                                          \
        offsetof(struct ledger, member), sizeof((struct ledger *)0)->member / sizeof(uint64_t) \
    }

/* Packs refer to these by place, so new ones go last. */
static const struct {
    size_t offset, count;
} counters[] = {
    /* NOLINTBEGIN(bugprone-sizeof-expression): a lone counter is an array of one. */
    COUNTERS(anonymous_ns),
    COUNTERS(end_ns),
    COUNTERS(loss_ns),
    COUNTERS(mishaps),
    COUNTERS(without_perf.signals),
    COUNTERS(without_perf.sampled_ns),
    COUNTERS(histograms.periods),
    COUNTERS(histograms.outside_periods),
    COUNTERS(inherited_cpu_ns),
    /* NOLINTEND(bugprone-sizeof-expression) */
};

static uint64_t *counter_of(const struct ledger *ledger, size_t place, size_t index)
{
    return (uint64_t *)((char *)ledger + counters[place].offset) + index;
}

static void put(GByteArray *bytes, struct row row, const char *text)
{
    row.kind = GUINT64_TO_LE(row.kind);
    for (size_t i = 0; i < G_N_ELEMENTS(row.numbers); i++)
        row.numbers[i] = GUINT64_TO_LE(row.numbers[i]);
    g_byte_array_append(bytes, (const guint8 *)&row, sizeof row);
    g_byte_array_append(bytes, (const guint8 *)text, (guint)strlen(text) + 1);
}

GBytes *ledger_to_bytes(const struct ledger *ledger)
{
    GByteArray *bytes = g_byte_array_new();
    for (size_t place = 0; place < G_N_ELEMENTS(counters); place++)
        for (size_t i = 0; i < counters[place].count; i++)
            if (*counter_of(ledger, place, i))
                put(bytes, (struct row){ROW_COUNTER, {place, i, *counter_of(ledger, place, i)}},
                    "");
    for (unsigned kind = 0; kind < ROLL_KINDS; kind++) {
        const struct roll *roll = &ledger->rolls[kind];
        for (unsigned i = 0; i < ROLL_NAMES && roll->names[i]; i++)
            put(bytes, (struct row){ROW_ROLL, {kind, i ? 0 : roll->count, roll->has_more_names}},
                roll->names[i]);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, ledger->runs);
    for (gpointer id, value; g_hash_table_iter_next(&iterator, &id, &value);) {
        const struct ledger_run *run = value;
        struct cpu_time cpu = run->cpu;
        put(bytes,
            (struct row){ROW_RUN,
                         {run->first_start_ns, cpu.total_ns, cpu.before_ns, cpu.watched_ns}},
            id);
    }
    uint64_t perf_error = (uint64_t)ledger->without_perf.error;
    put(bytes, (struct row){ROW_PERF, {perf_error, ledger->without_perf.hz}}, "");
    put(bytes,
        (struct row){ROW_LIMITS, {ledger->granularity, ledger->resolution_ns, ledger->has_jvm}},
        "");
    return g_byte_array_free_to_bytes(bytes);
}

static void add_run(struct ledger_run *run, const uint64_t *numbers)
{
    run->cpu.total_ns = MAX(run->cpu.total_ns, MIN(numbers[1], MOST_WEIGHT));
    run->cpu.watched_ns = bounded_sum(run->cpu.watched_ns, numbers[3]);
    if (numbers[0] < run->first_start_ns) {
        run->first_start_ns = numbers[0];
        run->cpu.before_ns = MIN(numbers[2], MOST_WEIGHT);
    }
}

static void add_row(struct ledger *ledger, uint64_t kind, const uint64_t *numbers, const char *text)
{
    if (kind == ROW_COUNTER && numbers[0] < G_N_ELEMENTS(counters) &&
        numbers[1] < counters[numbers[0]].count) {
        uint64_t *counter = counter_of(ledger, numbers[0], numbers[1]);
        *counter = bounded_sum(*counter, numbers[2]);
    } else if (kind == ROW_ROLL && numbers[0] < ROLL_KINDS && numbers[0] != ROLL_FULL) {
        ledger_enroll(ledger, (unsigned)numbers[0], text, numbers[1]);
        ledger->rolls[numbers[0]].has_more_names |= numbers[2] != 0;
    } else if (kind == ROW_RUN) {
        add_run(ledger_run_of(ledger, text), numbers);
    } else if (kind == ROW_PERF && numbers[0] > 0 && numbers[0] <= INT_MAX) {
        ledger->without_perf.error = (int)numbers[0];
        ledger->without_perf.hz = (uint32_t)numbers[1];
    } else if (kind == ROW_LIMITS) {
        ledger_add_granularity(ledger, numbers[0]);
        ledger->resolution_ns = MAX(ledger->resolution_ns, MIN(numbers[1], UINT32_MAX));
        ledger->has_jvm |= numbers[2] != 0;
    }
}

void ledger_add_bytes(struct ledger *ledger, GBytes *bytes)
{
    size_t size;
    const char *at = g_bytes_get_data(bytes, &size), *end = at + size, *zero;
    for (struct row row; (size_t)(end - at) > sizeof row &&
                         (zero = memchr(at + sizeof row, 0, (size_t)(end - at) - sizeof row));
         at = zero + 1) {
        memcpy(&row, at, sizeof row);
        for (size_t i = 0; i < G_N_ELEMENTS(row.numbers); i++)
            row.numbers[i] = GUINT64_FROM_LE(row.numbers[i]);
        add_row(ledger, GUINT64_FROM_LE(row.kind), row.numbers, at + sizeof row);
    }
}
