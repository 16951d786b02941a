/* What the process_* hosts share. Each takes the name of a behaviour, and splits its CPU time
 * evenly between first_half and second_half. */
#ifndef STIPPLE_PROCESS_H
#define STIPPLE_PROCESS_H

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "host.h"

#define HALF_MS 120.0

static KEPT __attribute__((unused)) void first_half(double part)
{
    spin(part * HALF_MS);
}

static KEPT __attribute__((unused)) void second_half(double part)
{
    spin(part * HALF_MS);
}

static inline void await(pid_t child, int expected)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, __WALL) == child);
    CHECK(status == W_EXITCODE(expected, 0));
}

/* Follows any kind of fork. */
static inline void work_in(pid_t child, double part)
{
    if (child == 0) {
        second_half(part);
        _exit(0);
    }
    await(child, 0);
}

static inline void in_threads(int count, void *(*function)(void *))
{
    pthread_t threads[count];
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, function, NULL) == 0);
    for (int i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

struct behaviour {
    const char *name;
    void (*function)(void);
};

static inline int behave(const char *name, const struct behaviour *known)
{
    for (; known->name; known++)
        if (strcmp(name, known->name) == 0) {
            known->function();
            return 0;
        }
    return 2;
}

#define BEHAVE(name, ...) behave(name, (struct behaviour[]){__VA_ARGS__, {0}})

#endif
