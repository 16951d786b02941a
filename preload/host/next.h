/* The functions that the library's wrappers stand in front of: libc's, or another preload's. */
#ifndef STIPPLE_NEXT_H
#define STIPPLE_NEXT_H

#include "sys/sys.h"

#define EXPORT __attribute__((visibility("default")))

/* clang-format off */
/* Found at start-up: dlsym takes a lock, and these are called in handlers and after vfork. */
#define NEXT_EARLY(X)                                                                             \
    X(__libc_start_main) X(_exit) X(_Fork) X(execve) X(execvpe) X(execveat) X(fexecve)            \
    X(posix_spawn) X(posix_spawnp) X(pthread_create) X(sigaction) X(signal) X(sigaltstack)        \
    X(pthread_sigmask) X(sigtimedwait) X(sigsuspend) X(ppoll) X(pselect) X(epoll_pwait)           \
    X(epoll_pwait2) X(prctl) X(syscall)

/* Found when first called: they are rare, and take locks themselves. */
#define NEXT_LATE(X)                                                                              \
    X(thrd_create) X(timer_create) X(mq_notify) X(getaddrinfo_a) X(aio_read) X(aio_write)         \
    X(aio_fsync) X(signalfd) X(__ppoll_chk)
/* clang-format on */

#define NEXT_ENUMERATOR(name) NEXT_##name,
enum next_function {
    NEXT_EARLY(NEXT_ENUMERATOR) NEXT_LATE(NEXT_ENUMERATOR) NEXT_COUNT
};

#define NEXT(name) ((__typeof__(&(name)))next_find(NEXT_##name))

/* Works before the constructor has run, too. */
void *next_find(enum next_function function);

void next_find_early(void);

#endif
