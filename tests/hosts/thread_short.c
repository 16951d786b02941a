/* Lives shorter than a kernel tick: thread_short threads|children COUNT MILLISECONDS.
 * Prints the milliseconds of CPU time that they really spent in `brief`. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "thread_host.h"

static double *brief_ms;
static uint64_t steps_per_ms;

/* Reads no clock on the way, since that invites the scheduler in between ticks. */
static KEPT void brief(double ms)
{
    double before = thread_cpu_ms();
    churn((uint64_t)(ms * (double)steps_per_ms));
    *brief_ms += thread_cpu_ms() - before;
}

static KEPT void *brief_thread(void *ms)
{
    brief(*(double *)ms);
    return NULL;
}

static void run_thread(double ms)
{
    join(start(brief_thread, &ms));
}

static void run_child(double ms)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        brief(ms);
        _exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    brief_ms = mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    double before = thread_cpu_ms();
    churn(10000000);
    steps_per_ms = (uint64_t)(1e7 / (thread_cpu_ms() - before));
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
        (strcmp(argv[1], "threads") == 0 ? run_thread : run_child)(strtod(argv[3], NULL));
    printf("%.0f\n", *brief_ms);
}
