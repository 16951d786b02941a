/* storage_paths THREADS MS [COMMAND]: threads that each work for that long, in ever new stacks.
 * With a command, it then runs that in a shell, forks, and does it all again in both processes. */
#include <pthread.h>
#include <sys/wait.h>

#include "host.h"

#define MOST_THREADS 16

static double work_ms;

static KEPT void leaf(void)
{
    churn(20000);
}

/* Each bit of `path` picks a call site. */
static KEPT void branch(uint64_t path, int depth)
{
    if (depth == 0) {
        leaf();
    } else if (path >> depth % 64 & 1) {
        branch(path, depth - 1);
        __asm__ volatile("nop");
    } else {
        branch(path, depth - 1);
    }
}

static KEPT void *wander(void *unused)
{
    uint64_t path = 1;
    for (double end = thread_cpu_ms() + work_ms; thread_cpu_ms() < end;)
        for (int i = 0; i < 500; i++) {
            path = path * 6364136223846793005U + 1;
            branch(path, 100 + (int)(path >> 56));
        }
    return unused;
}

static void work(long count)
{
    pthread_t threads[MOST_THREADS];
    for (long i = 1; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, wander, NULL) == 0);
    wander(NULL);
    for (long i = 1; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

int main(int count, char **arguments)
{
    CHECK(count > 2);
    long threads = strtol(arguments[1], NULL, 10);
    CHECK(threads <= MOST_THREADS);
    work_ms = strtod(arguments[2], NULL);
    work(threads);
    if (count == 3)
        return 0;
    CHECK(system(arguments[3]) == 0); // NOLINT(cert-env33-c): the test's own command
    int status = 0;
    pid_t child = fork();
    work(threads);
    CHECK(child == 0 || waitpid(child, &status, 0) == child);
    return status != 0;
}
