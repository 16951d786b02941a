/* Threads that come and go, and allocate all the while: for sanitizers and other allocators.
 * With an argument, it ends by reading memory that it has freed. */
#include <sys/wait.h>

#include "thread_host.h"

static KEPT void *allocates(void *unused)
{
    char *blocks[64] = {0};
    for (double end = thread_cpu_ms() + 40; thread_cpu_ms() < end;)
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
