/* A cycle of exactly 1 ms on the wall clock: three quarters in one function, one in another.
 * It prints the first one's share of the work, which a busy machine's scheduler can shift. */
#include "host.h"

static long turns_in_most, turns_in_rest;

INLINED long phase_ns(void)
{
    struct timespec now;
    churn(500);
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_nsec % 1000000;
}

static KEPT void most(void)
{
    while (phase_ns() < 750000)
        turns_in_most++;
}

static KEPT void rest(void)
{
    while (phase_ns() >= 750000)
        turns_in_rest++;
}

int main(void)
{
    /* On a busy machine, the samples of one time slice share a phase, and count as one. */
    while (thread_cpu_ms() < 5000)
        for (int i = 0; i < 50; i++) {
            most();
            rest();
        }
    printf("%ld\n", 100 * turns_in_most / (turns_in_most + turns_in_rest));
}
