/* A constructor that waits for a thread, and so holds the loader's lock while that runs. */
/* Build with: -Wl,-z,now */
#include <signal.h>

#include "thread_host.h"

static KEPT void *sets_up(void *unused)
{
    timer_t timer;
    CHECK(pthread_setname_np(pthread_self(), "starter") == 0);
    CHECK(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0 && timer_delete(timer) == 0);
    spin(300);
    return unused;
}

static __attribute__((constructor)) void construct(void)
{
    join(start(sets_up, NULL));
}
