#include "sample/sampler.h"

#include "sample/brief.h"
#include "sample/pause.h"
#include "sample/session.h"

/* How stale names and real CPU time may be when the process is killed. */
#define UPDATE_INTERVAL_NS (100 * NS_PER_MS)

/* Ticks that fall at random leave a gap this long about once in ten million. */
#define LONGEST_GAP_TICKS 16

__thread struct sampler *this_sampler;

void sampler_resume(struct sampler *sampler)
{
    int tid = sampler->track.tid;
    meter_start(&sampler->meter, hash_add(sys_clock_ns(CLOCK_MONOTONIC), (uint64_t)tid));
    sampler->next_update_ns = UPDATE_INTERVAL_NS;
    if (!clocks_start(&sampler->clocks, tid))
        session_count(REC_MISHAP_THREAD_UNSAMPLED);
}

void sampler_start(struct sampler *sampler, struct address_range stack, const void *kind)
{
    sampler->track = (struct track){.walker.stack = stack, .tid = (int)SYS(gettid)};
    STORE(this_sampler, sampler);
    sampler_resume(sampler);
    sampler->kind = kind;
    sampler->start_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

void sampler_settle(struct sampler *sampler)
{
    uint64_t cpu_ns = sys_clock_ns(CLOCK_THREAD_CPUTIME_ID) - sampler->start_ns;
    /* What a life still owes when it ends in a pause must not go to the next that is sampled. */
    uint64_t periods = (cpu_ns + session.period_ns / 2) / session.period_ns;
    if (!pause_is_on())
        brief_settle(&sampler->track, sampler->kind, cpu_ns);
    else if (periods > sampler->track.periods)
        track_add_loss(&sampler->track, REC_LOSS_PAUSED, periods - sampler->track.periods);
}

void sampler_suspend(struct sampler *sampler)
{
    clocks_stop(&sampler->clocks);
}

/* A thread can run in step with the tick, and dodge it. The stack at which it is caught at last
 * must not answer for all that time, unless it really sat in one system call. */
static uint64_t drop_unseen_time(struct sampler *sampler, uint64_t periods)
{
    uint64_t plausible_ns = LONGEST_GAP_TICKS * session.tick_ns + session.period_ns;
    if (periods * session.period_ns <= plausible_ns)
        return periods;
    plausible_ns += clocks_take_unsignalled_ns(&sampler->clocks);
    uint64_t kept = min_of(periods, plausible_ns / session.period_ns);
    if (kept < periods)
        track_add_loss(&sampler->track, REC_LOSS_BETWEEN_TICKS, periods - kept);
    return kept;
}

static uint64_t weigh_tick(struct sampler *sampler, const siginfo_t *info)
{
    struct clocks *clocks = &sampler->clocks;
    uint64_t elapsed_ns = clocks_on_tick(clocks, info);
    bool was_in_kernel = clocks->event_page && clocks_tick_was_in_kernel(clocks);
    return meter_on_tick(&sampler->meter, elapsed_ns, was_in_kernel);
}

/* The first perf event on a machine takes milliseconds to open, so short threads go without. */
static bool is_due_for_perf(const struct sampler *sampler)
{
    return !sampler->clocks.has_tried_perf && LOAD(session.may_use_perf) &&
           sampler->meter.cpu_ns >= session.busy_ns;
}

static void add_perf(struct sampler *sampler)
{
    void *spare_stack = (char *)sampler - SAMPLER_STACK_SIZE / 2;
    if (clocks_add_perf(&sampler->clocks, sampler->track.tid, spare_stack))
        meter_expect_events(&sampler->meter);
}

static bool is_due_for_update(const struct sampler *sampler)
{
    return sampler->meter.cpu_ns >= sampler->next_update_ns;
}

static void update(struct sampler *sampler)
{
    sampler->next_update_ns = sampler->meter.cpu_ns + UPDATE_INTERVAL_NS;
    track_update_name(&sampler->track);
    session_update_usage();
    clocks_take_unsignalled_ns(&sampler->clocks); /* keeps its estimate from drifting */
}

bool sampler_absorb(struct sampler *sampler, const siginfo_t *info)
{
    enum clock_signal source = clocks_identify(&sampler->clocks, info);
    if (source == CLOCK_SIGNAL_TICK)
        sampler->meter.owed_ns += (int64_t)clocks_on_tick(&sampler->clocks, info);
    return source != CLOCK_SIGNAL_FOREIGN;
}

struct interruption {
    struct sampler *sampler;
    enum clock_signal source;
    const siginfo_t *info;
    const mcontext_t *context;
};

static HOT void take_sample(void *argument)
{
    const struct interruption *it = argument;
    struct sampler *sampler = it->sampler;
    bool is_tick = it->source == CLOCK_SIGNAL_TICK;
    uint64_t periods = is_tick ? weigh_tick(sampler, it->info) : meter_on_event(&sampler->meter);
    if (periods == 0 && !is_due_for_perf(sampler) && !is_due_for_update(sampler))
        return;                      /* as most ticks do under perf: the recording is left alone */
    track_prefetch(&sampler->track); /* the fetches overlap the system call */
    arena_survive_truncation(&session.arena);
    bool is_paused = pause_is_on();
    if (is_tick && !is_paused)
        periods = drop_unseen_time(sampler, periods);
    if (periods > 0 && is_paused)
        track_add_loss(&sampler->track, REC_LOSS_PAUSED, periods);
    else if (periods > 0)
        track_add_sample(&sampler->track, cpu_running_context(it->context), periods,
                         label_record(&sampler->label));
    if (is_tick && !is_paused && is_due_for_perf(sampler))
        add_perf(sampler);
    if (is_tick && is_due_for_update(sampler))
        update(sampler);
}

HOT bool sampler_on_signal(const siginfo_t *info, const ucontext_t *context)
{
    struct sampler *sampler = this_sampler;
    enum clock_signal source = clocks_identify(sampler ? &sampler->clocks : NULL, info);
    if (source == CLOCK_SIGNAL_FOREIGN)
        return false;
    struct interruption interruption = {sampler, source, info, &context->uc_mcontext};
    if (sampler && LOAD(session.is_sampling))
        cpu_call_on_stack(&interruption, take_sample, sampler);
    return true;
}
