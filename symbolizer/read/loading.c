#include "read/loading.h"

#include "model/numbers.h"

/* More than this was probably the work of an unrecorded program that ran before the exec. */
#define LONGEST_LOADING_NS UINT64_C(250000000)

static int compare_stints(gconstpointer left, gconstpointer right)
{
    const struct stint *a = left, *b = right;
    int order = COMPARE((uintptr_t)a->run, (uintptr_t)b->run);
    return order ? order : COMPARE(a->start_ns, b->start_ns);
}

/* `earlier` is the last stint with the same PID, or NULL. */
static uint64_t loading_of(const struct stint *stint, const struct stint *earlier,
                           const struct stint *first)
{
    uint64_t ns = stint->before_ns;
    if (earlier && !earlier->has_exited)
        ns -= MIN(earlier->after_ns, ns);
    else if (stint->process.pid == first->process.pid)
        return 0; /* what it did before is no part of the run */
    return ns <= LONGEST_LOADING_NS ? ns : 0;
}

static const struct thread *main_thread_of(struct profile *profile, const struct stint *stint)
{
    if (stint->main_thread)
        return stint->main_thread;
    const struct process *process =
        stint->entered ? stint->entered : profile_add_process(profile, &stint->process);
    return profile_add_thread(
        profile,
        &(struct thread){.process = process, .name = process->program, .tid = process->pid});
}

/* Charges the whole periods in `owed_ns`, and returns the rest. */
static uint64_t charge(struct reading *reading, const struct stint *stint, uint64_t owed_ns)
{
    struct profile *profile = reading->profile;
    uint64_t rest_ns = owed_ns % stint->period_ns;
    struct weight weight = {owed_ns / stint->period_ns, owed_ns - rest_ns};
    struct moment moment = {.time_ns = stint->process.start_ns, .weight = weight};
    if (weight.periods == 0 || (reading->period && !period_holds(*reading->period, &moment)) ||
        !reading_admit(reading, weight.periods, stint->period_ns))
        return rest_ns;
    ledger_add_loading(stint->run, weight.ns);
    if (stint->began_paused) {
        reading->ledger.loss_ns[REC_LOSS_PAUSED] += weight.ns;
        return rest_ns;
    }
    struct location *marker = profile_marker(profile, "[exec and dynamic loading]");
    moment.sample =
        profile_add_sample(profile, &(struct sample){.thread = main_thread_of(profile, stint),
                                                     .stack = profile_stack(profile, &marker, 1),
                                                     .weight = weight});
    profile->account.sampled_ns += weight.ns;
    profile->account.loading_ns += weight.ns;
    if (reading->period)
        g_array_append_val(profile->moments, moment);
    return rest_ns;
}

/* Loading may take less than a period, so what is left over passes to the next process. */
static void charge_run(struct reading *reading, const struct stint *first, const struct stint *end)
{
    g_autoptr(GHashTable) by_pid = g_hash_table_new(NULL, NULL);
    uint64_t rest_ns = 0;
    for (const struct stint *stint = first; stint < end; stint++) {
        gpointer pid = GINT_TO_POINTER(stint->process.pid);
        uint64_t ns = loading_of(stint, g_hash_table_lookup(by_pid, pid), first);
        if (ns)
            rest_ns = charge(reading, stint, rest_ns + ns);
        g_hash_table_insert(by_pid, pid, (gpointer)stint);
    }
}

/* A rank that did nothing is the greatest imbalance of all, so it gets a process too. */
static void enter_idle_ranks(struct reading *reading)
{
    struct profile *profile = reading->profile;
    g_autoptr(GHashTable) entered = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < profile->processes->len; i++)
        g_hash_table_add(entered,
                         GINT_TO_POINTER(((struct process *)profile->processes->pdata[i])->rank));
    for (guint i = 0; i < reading->stints->len; i++) {
        const struct stint *stint = &g_array_index(reading->stints, struct stint, i);
        if (stint->process.rank >= 0 &&
            g_hash_table_add(entered, GINT_TO_POINTER(stint->process.rank)))
            main_thread_of(profile, stint);
    }
}

void loading_charge(struct reading *reading)
{
    g_array_sort(reading->stints, compare_stints);
    const struct stint *stints = (const void *)reading->stints->data;
    for (guint first = 0, end = 1; end <= reading->stints->len; end++)
        if (end == reading->stints->len || stints[end].run != stints[first].run) {
            charge_run(reading, stints + first, stints + end);
            first = end;
        }
    enter_idle_ranks(reading);
}
