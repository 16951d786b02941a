/* Threads that come and go, and allocate all the while: for sanitizers and other allocators.
 * With an argument, it ends by reading memory that it has freed. */
#include <sys/wait.h>

#include "thread_host.h"

/* Asks the CPU clock only once the wall clock says that it may be time; see spin. */
static bool has_spent(double ms, double start_ms, double *ask_at_ms)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    double now_ms = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
    if (now_ms < *ask_at_ms)
        return false;
    *ask_at_ms = now_ms + 15;
    return thread_cpu_ms() - start_ms >= ms;
}

static KEPT void *allocates(void *unused)
{
    char *blocks[64] = {0};
    for (double start_ms = thread_cpu_ms(), ask_at_ms = 0; !has_spent(40, start_ms, &ask_at_ms);)
        for (size_t i = 0; i < 4096; i++) {
            char **block = &blocks[i % 64];
            CHECK(!*block || **block == (char)(i % 64));
            free(*block);
            CHECK((*block = malloc(1 + i * 37 % 5000)));
            **block = (char)(i % 64);
        }
    for (size_t i = 0; i < 64; i++)
        free(blocks[i]);
    return unused;
}

int main(int argc, char **argv)
{
    for (int round = 0; round < 3; round++) {
        pthread_t first = start(allocates, NULL), second = start(allocates, NULL);
        join(first);
        join(second);
    }
    int status;
    pid_t child = fork();
    allocates(NULL);
    if (child == 0)
        return 0;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    if (argc > 1) {
        char *volatile freed = strdup(argv[1]);
        free(freed);
        return *freed; /* NOLINT(clang-analyzer-unix.Malloc): for the sanitizer to find */
    }
}
