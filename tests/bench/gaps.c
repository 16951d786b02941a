/* gaps THREADS WARM_MS MS: each thread warms up, then reads the clock for MS of CPU time, 32 frames
 * deep. Whatever CPU time did not pass between close readings was taken from it.
 * Prints: the CPU time watched and the part taken, in ms; the number of gaps; the CPU ms of the
 * process, and those that its parent, which may be a recorder, used meanwhile.
 * The threads are still alive at exit. */
#include <pthread.h>

#include "../hosts/host.h"

#define DEPTH 32
#define LEAST_GAP_NS 300

static double warm_ms, work_ms;
static pthread_barrier_t together;
static _Atomic uint64_t watched_ns, taken_ns, gap_count;

INLINED uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static KEPT void watch_clock(void)
{
    spin(warm_ms);
    pthread_barrier_wait(&together);
    uint64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID), kept = 0, gaps = 0;
    for (uint64_t last = clock_ns(CLOCK_MONOTONIC), end = (uint64_t)(work_ms * 1e6); kept < end;) {
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        if (now - last < LEAST_GAP_NS)
            kept += now - last;
        else
            gaps++;
        last = now;
    }
    uint64_t spent = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
    watched_ns += spent;
    taken_ns += spent > kept ? spent - kept : 0;
    gap_count += gaps;
    pthread_barrier_wait(&together);
}

static KEPT void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        watch_clock();
}

static void *work(void *unused)
{
    descend(DEPTH);
    pause();
    return unused;
}

int main(int count, char **arguments)
{
    CHECK(count == 4);
    unsigned threads = (unsigned)strtoul(arguments[1], NULL, 10);
    warm_ms = strtod(arguments[2], NULL);
    work_ms = strtod(arguments[3], NULL);
    clockid_t parent;
    CHECK(clock_getcpuclockid(getppid(), &parent) == 0);
    uint64_t parent_start = clock_ns(parent);
    CHECK(pthread_barrier_init(&together, NULL, threads) == 0);
    for (pthread_t thread; threads > 1; threads--)
        CHECK(pthread_create(&thread, NULL, work, NULL) == 0);
    descend(DEPTH);
    printf("%.3f %.3f %lu %.3f %.3f\n", (double)watched_ns / 1e6, (double)taken_ns / 1e6, gap_count,
           (double)clock_ns(CLOCK_PROCESS_CPUTIME_ID) / 1e6,
           (double)(clock_ns(parent) - parent_start) / 1e6);
    return 0;
}
