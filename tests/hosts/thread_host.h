/* What the hosts with threads share. */
#ifndef STIPPLE_THREAD_HOST_H
#define STIPPLE_THREAD_HOST_H

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

#include "host.h"

/* Runs `function` if the first argument names it, and ends main. */
#define MODE(function)                                 \
    if (argc > 1 && strcmp(argv[1], #function) == 0) { \
        function();                                    \
        return 0;                                      \
    }

static inline pthread_t start(void *(*function)(void *), void *argument)
{
    pthread_t thread;
    CHECK((errno = pthread_create(&thread, NULL, function, argument)) == 0);
    return thread;
}

static inline pthread_t start_with_stack(void *(*function)(void *), void *stack, size_t size)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK((stack ? pthread_attr_setstack(&attributes, stack, size)
                 : pthread_attr_setstacksize(&attributes, size)) == 0);
    CHECK((errno = pthread_create(&thread, &attributes, function, NULL)) == 0);
    return thread;
}

static inline void *join(pthread_t thread)
{
    void *result;
    CHECK((errno = pthread_join(thread, &result)) == 0);
    return result;
}

/* The number after `key` in /proc/self/status. */
static inline long process_status(const char *key)
{
    char line[256];
    long value = -1;
    FILE *file = fopen("/proc/self/status", "r");
    CHECK(file);
    while (fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            value = strtol(line + strlen(key), NULL, 10);
    fclose(file);
    CHECK(value >= 0);
    return value;
}

#endif
