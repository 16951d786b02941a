#include "sample/meter.h"

#include "sample/session.h"

/* After this many, perf is taken to have stopped, as the host or the kernel can make it. */
#define MOST_QUIET_TICKS 8

void meter_start(struct meter *meter, uint64_t random)
{
    *meter = (struct meter){.owed_ns = (int64_t)((random >> 16) % session.period_ns)};
}

void meter_expect_events(struct meter *meter)
{
    meter->has_events = true;
    meter->quiet_ticks = 0;
    meter->owed_ns -= meter->lead_ns;
    meter->event_credit_ns = (int64_t)session.period_ns - 1 - meter->lead_ns;
    meter->lead_ns = 0;
}

HOT uint64_t meter_on_event(struct meter *meter)
{
    int64_t period = (int64_t)session.period_ns;
    meter->quiet_ticks = 0;
    meter->event_credit_ns += (int64_t)session.event_period_ns;
    if (meter->event_credit_ns < period)
        return 0;
    meter->event_credit_ns -= period;
    meter->owed_ns -= period;
    return 1;
}

HOT uint64_t meter_on_tick(struct meter *meter, uint64_t elapsed_ns, bool was_in_kernel)
{
    int64_t period = (int64_t)session.period_ns, tick = (int64_t)session.tick_ns;
    /* The first tick counts in full, however soon it comes. That makes up for the time after a
     * thread's last tick, and for the short threads that meet none. */
    if (meter->cpu_ns == 0 && elapsed_ns < session.tick_ns) {
        meter->lead_ns = tick - (int64_t)elapsed_ns;
        meter->owed_ns += meter->lead_ns;
    }
    meter->cpu_ns += elapsed_ns;
    meter->owed_ns += (int64_t)elapsed_ns;
    if (meter->owed_ns < -tick) /* perf also counts time that a hypervisor stole */
        meter->owed_ns = -tick;

    /* Likewise for kernel time, of which the part after the last tick in the kernel stays owed. */
    if (meter->has_events && was_in_kernel && !meter->has_met_kernel) {
        meter->has_met_kernel = true;
        meter->owed_ns += tick;
    }
    if (meter->has_events && !was_in_kernel && meter->quiet_ticks < MOST_QUIET_TICKS) {
        meter->quiet_ticks++;
        return 0;
    }
    int64_t periods = meter->owed_ns > 0 ? meter->owed_ns / period : 0;
    meter->owed_ns -= periods * period;
    return (uint64_t)periods;
}
