/* A cycle of exactly 1 ms on the wall clock: three quarters in one function, one in another.
 * It prints the first one's share of the time, which a busy machine's scheduler can shift. */
#include "host.h"

#define LONGEST_INTERRUPT_NS 200000 /* in a longer gap, another thread ran */

static long ns_in_most, ns_in_rest;

INLINED long phase_ns(long *spent_ns)
{
    static long before;
    struct timespec now;
    churn(500);
    clock_gettime(CLOCK_MONOTONIC, &now);
    long ns = now.tv_sec * 1000000000 + now.tv_nsec;
    *spent_ns += ns - before < LONGEST_INTERRUPT_NS ? ns - before : 0;
    before = ns;
    return ns % 1000000;
}

static KEPT void most(void)
{
    while (phase_ns(&ns_in_most) < 750000) {
    }
}

static KEPT void rest(void)
{
    while (phase_ns(&ns_in_rest) >= 750000) {
    }
}

int main(void)
{
    /* On a busy machine, the samples of one time slice share a phase, and count as one. */
    while (thread_cpu_ms() < 5000)
        for (int i = 0; i < 50; i++) {
            most();
            rest();
        }
    printf("%ld\n", 100 * ns_in_most / (ns_in_most + ns_in_rest));
}
