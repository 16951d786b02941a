#include "read/ledger.h"

#include <inttypes.h>
#include <string.h>

#include "read/reading.h"

#define BOOT_STEP_NS 100000000

void ledger_init(struct ledger *ledger)
{
    *ledger =
        (struct ledger){.runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                        .kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
}

void ledger_clear(struct ledger *ledger)
{
    g_hash_table_unref(ledger->runs);
    g_hash_table_unref(ledger->kernels);
    for (unsigned roll = 0; roll < ROLL_KINDS; roll++)
        for (unsigned i = 0; i < ROLL_NAMES; i++)
            g_free(ledger->rolls[roll].names[i]);
}

uint64_t bounded_sum(uint64_t a, uint64_t b)
{
    return MIN(MIN(a, MOST_WEIGHT) + MIN(b, MOST_WEIGHT), MOST_WEIGHT);
}

static uint64_t growth(uint64_t before, uint64_t after)
{
    return after > before ? after - before : 0;
}

void ledger_enroll(struct ledger *ledger, unsigned kind, const char *name, uint64_t count)
{
    struct roll *roll = &ledger->rolls[kind];
    roll->count += count;
    for (unsigned i = 0; i < ROLL_NAMES; i++) {
        if (!roll->names[i])
            roll->names[i] = g_strdup(name);
        if (strcmp(roll->names[i], name) == 0)
            return;
    }
    roll->has_more_names = true;
}

/* A container may have a host name of its own, yet its parent counts its time. The time of boot
 * tells that they share a kernel. */
struct ledger_run *ledger_find_run(struct ledger *ledger, const struct rec_header *header)
{
    g_autofree char *id =
        g_strdup_printf("%" PRIu64 " %.*s", header->run, (int)sizeof header->host, header->host);
    char *kernel = g_strdup_printf("%" PRIu64 " %" PRIu64, header->run,
                                   (header->start_realtime_ns - header->start_ns) / BOOT_STEP_NS);
    struct ledger_run *run = g_hash_table_lookup(ledger->kernels, kernel);
    if (!run)
        run = ledger_run_of(ledger, id);
    g_hash_table_insert(ledger->kernels, kernel, run);
    return run;
}

struct ledger_run *ledger_run_of(struct ledger *ledger, const char *id)
{
    struct ledger_run *run = g_hash_table_lookup(ledger->runs, id);
    if (!run) {
        run = g_new0(struct ledger_run, 1);
        run->first_start_ns = UINT64_MAX;
        g_hash_table_insert(ledger->runs, g_strdup(id), run);
    }
    return run;
}

void ledger_add_granularity(struct ledger *ledger, uint64_t granularity)
{
    if (__builtin_popcountll(granularity) == 1 &&
        (ledger->granularity == 0 || granularity < ledger->granularity))
        ledger->granularity = granularity;
}

uint64_t ledger_add_process(struct ledger_run *run, const struct rec_process *process,
                            uint64_t counted_ns)
{
    const struct rec_usage *then = &process->at_start, *now = &process->usage;
    uint64_t before_ns = bounded_sum(then->user, then->system);
    uint64_t watched_ns = growth(before_ns, bounded_sum(now->user, now->system));
    if (process->state == REC_RUNNING) /* its usage lags */
        watched_ns = MAX(watched_ns, counted_ns);
    uint64_t family_ns = bounded_sum(before_ns + watched_ns, growth(then->children, now->children));

    run->cpu.watched_ns = bounded_sum(run->cpu.watched_ns, watched_ns);
    run->cpu.total_ns = MAX(run->cpu.total_ns, family_ns);
    if (process->start_ns < run->first_start_ns) {
        run->first_start_ns = process->start_ns;
        run->cpu.before_ns = before_ns;
    }
    return before_ns + watched_ns;
}

void ledger_add_loading(struct ledger_run *run, uint64_t ns)
{
    run->cpu.watched_ns = bounded_sum(run->cpu.watched_ns, ns);
}

struct cpu_time ledger_cpu(const struct ledger *ledger)
{
    struct cpu_time sum = {.total_ns = ledger->inherited_cpu_ns};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, ledger->runs);
    for (gpointer run; g_hash_table_iter_next(&iterator, NULL, &run);) {
        struct cpu_time cpu = ((struct ledger_run *)run)->cpu;
        sum.total_ns = bounded_sum(sum.total_ns, MAX(cpu.total_ns, cpu.before_ns + cpu.watched_ns));
        sum.before_ns = bounded_sum(sum.before_ns, cpu.before_ns);
        sum.watched_ns = bounded_sum(sum.watched_ns, cpu.watched_ns);
    }
    return sum;
}
