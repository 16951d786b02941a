/* A cycle of exactly 1 ms on the wall clock: three quarters in one function, one in another. */
#include "host.h"

INLINED long phase_ns(void)
{
    struct timespec now;
    churn(500);
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_nsec % 1000000;
}

static KEPT void most(void)
{
    while (phase_ns() < 750000) {
    }
}

static KEPT void rest(void)
{
    while (phase_ns() >= 750000) {
    }
}

int main(void)
{
    while (thread_cpu_ms() < 1400)
        for (int i = 0; i < 50; i++) {
            most();
            rest();
        }
}
