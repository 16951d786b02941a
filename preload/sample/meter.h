/* Turns the signals of one thread's two clocks into whole sampling periods.
 *
 * Each kernel tick reports exactly how much CPU time has passed, and that time is owed to the
 * profile. With the timer alone, the tick's own stack is paid all of it. With perf, each event
 * pays one period to user code, and what is then still owed is kernel time: it goes to the next
 * tick that finds the thread in the kernel. Handler-safe. */
#ifndef STIPPLE_METER_H
#define STIPPLE_METER_H

#include <stdbool.h>
#include <stdint.h>

struct meter {
    int64_t owed_ns;
    int64_t event_credit_ns;
    int64_t lead_ns;      /* paid in advance at the first tick */
    uint64_t cpu_ns;      /* since the meter started */
    unsigned quiet_ticks; /* in user code, since the last perf event */
    bool has_events;
    bool has_met_kernel; /* since perf began */
};

/* `random` sets the phase, so that threads shorter than a period count rightly on average. */
void meter_start(struct meter *meter, uint64_t random);

/* From now on perf reports user time. */
void meter_expect_events(struct meter *meter);

/* Each returns the periods that the interrupted stack stands for, often 0. */
uint64_t meter_on_event(struct meter *meter);
uint64_t meter_on_tick(struct meter *meter, uint64_t elapsed_ns, bool was_in_kernel);

#endif
