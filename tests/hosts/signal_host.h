/* What the signal hosts share. Each runs the scenario that its first argument names, and spends
 * its time in work(). The second argument is the signal that it uses, where it has a choice. */
#ifndef STIPPLE_SIGNAL_HOST_H
#define STIPPLE_SIGNAL_HOST_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>

#include "host.h"

#define WORK_MS 150

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(function)  \
    {                       \
#function, function \
    }

static int chosen;
static char **arguments;
static volatile sig_atomic_t handled;

static KEPT __attribute__((unused)) void work(double ms)
{
    spin(ms);
}

static inline void count(int number)
{
    (void)number;
    handled++;
}

static inline sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    if (number)
        sigaddset(&set, number);
    return set;
}

static inline sigset_t everything(void)
{
    sigset_t set;
    sigfillset(&set);
    return set;
}

static inline void set_mask(sigset_t set)
{
    CHECK(sigprocmask(SIG_SETMASK, &set, NULL) == 0);
}

static inline bool are_alike(sigset_t a, sigset_t b)
{
    for (int number = 1; number <= SIGRTMAX; number++)
        if (number != SIGKILL && number != SIGSTOP && (number <= SIGSYS || number >= SIGRTMIN) &&
            sigismember(&a, number) != sigismember(&b, number))
            return false;
    return true;
}

static inline bool mask_is(sigset_t expected)
{
    sigset_t mask;
    return pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && are_alike(mask, expected);
}

static inline void handle(int number, void (*handler)(int), int flags, sigset_t mask)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags, .sa_mask = mask};
    CHECK(sigaction(number, &action, NULL) == 0);
}

#define MAIN(...)                                                    \
    int main(int argc, char **argv)                                  \
    {                                                                \
        static const struct scenario all[] = {__VA_ARGS__};          \
        CHECK(errno == 0 && argc > 1);                               \
        arguments = argv;                                            \
        chosen = argc > 2 ? (int)strtol(argv[2], NULL, 10) : SIGURG; \
        for (size_t i = 0; i < sizeof all / sizeof *all; i++)        \
            if (strcmp(all[i].name, argv[1]) == 0) {                 \
                all[i].run();                                        \
                return 0;                                            \
            }                                                        \
        return 2;                                                    \
    }

#endif
