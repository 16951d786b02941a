/* The two sources of a thread's signals: a POSIX timer on its CPU clock, which fires on every
 * kernel tick, and a perf event for its user time. Neither can interrupt a system call, and
 * neither holds a descriptor. Each function acts on the calling thread. Handler-safe. */
#ifndef STIPPLE_CLOCKS_H
#define STIPPLE_CLOCKS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

struct clocks {
    bool has_timer, has_tried_perf;
    int timer;
    int event_fd;     /* closed, but perf's signals still bear the number */
    void *event_page; /* keeps the event alive, or NULL */
    uint64_t user_ticks_ns;
    uint64_t all_ticks_ns; /* estimated between readings */
};

enum clock_signal {
    CLOCK_SIGNAL_FOREIGN,
    CLOCK_SIGNAL_TICK,
    CLOCK_SIGNAL_EVENT
};

/* Starts the timer. False if the kernel will not give one. */
bool clocks_start(struct clocks *clocks, int tid);

/* Adds the perf event; a refusal is recorded. All signals are blocked, and the stack that ends at
 * `spare_stack` is free. */
bool clocks_add_perf(struct clocks *clocks, int tid, void *spare_stack);

void clocks_stop(struct clocks *clocks);

/* Returns the errno with which perf would be refused, or 0. For a process of one thread. */
int clocks_probe_perf(void);

enum clock_signal clocks_identify(const struct clocks *clocks, const siginfo_t *info);

/* The CPU time since the tick before this one. */
uint64_t clocks_on_tick(struct clocks *clocks, const siginfo_t *info);

/* Whether the latest tick found the thread in the kernel. Ask at every tick, or at none. */
bool clocks_tick_was_in_kernel(struct clocks *clocks);

/* How much time the kernel's ticks saw pass, since this was last asked, without a signal getting
 * through to say so: they were spent in one long system call. */
uint64_t clocks_take_unsignalled_ns(struct clocks *clocks);

#endif
