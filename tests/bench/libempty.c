/* The limit for a profiler driven by signals: Stipple's perf clock on each thread, EMPTY_HZ times a
 * second, and a handler that does nothing. */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>

#include "../hosts/host.h"

struct task {
    void *(*function)(void *);
    void *argument;
};

static uint64_t period_ns;

static void do_nothing(int signal)
{
    (void)signal;
}

static void start_clock(void)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = period_ns,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    int fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    CHECK(fd >= 0);
    CHECK(fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()}) == 0);
    CHECK(fcntl(fd, F_SETSIG, SIGURG) == 0);
    CHECK(fcntl(fd, F_SETFL, O_ASYNC) == 0);
}

static void *run_task(void *argument)
{
    struct task task = *(struct task *)argument;
    free(argument);
    start_clock();
    return task.function(task.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*function)(void *),
                   void *argument)
{
    __typeof__(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
    struct task *task = malloc(sizeof *task);
    CHECK(create && task);
    *task = (struct task){function, argument};
    return create(thread, attributes, run_task, task);
}

__attribute__((constructor)) static void start(void)
{
    const char *rate = getenv("EMPTY_HZ");
    CHECK(rate);
    period_ns = (uint64_t)(1e9 / strtod(rate, NULL));
    CHECK(signal(SIGURG, do_nothing) != SIG_ERR);
    start_clock();
}
