/* The functions that the library's wrappers stand in front of: libc's, or another preload's. */
#ifndef STIPPLE_NEXT_H
#define STIPPLE_NEXT_H

#include "sys/sys.h"

#define EXPORT __attribute__((visibility("default")))

/* clang-format off */
#define NEXT_FUNCTIONS(X)                                                                         \
    X(__libc_start_main) X(_exit) X(_Fork) X(clone) X(execve) X(execvpe) X(execveat) X(fexecve)   \
    X(posix_spawn) X(posix_spawnp) X(pthread_create) X(sigaction) X(pthread_kill) X(signal) X(sigaltstack)        \
    X(pthread_sigmask) X(sigtimedwait) X(sigsuspend) X(ppoll) X(pselect) X(epoll_pwait)           \
    X(epoll_pwait2) X(read) X(prctl) X(on_exit) X(syscall) X(daemon) X(system) X(popen) X(thrd_create)    \
    X(timer_create) X(mq_notify) X(getaddrinfo_a) X(aio_read) X(aio_write) X(aio_fsync)           \
    X(lio_listio) X(pthread_setname_np) X(signalfd) X(__ppoll_chk) X(dlclose) X(setcontext)       \
    X(swapcontext) X(confstr)
/* clang-format on */

#define NEXT_ENUMERATOR(name) NEXT_##name,
enum next_function {
    NEXT_FUNCTIONS(NEXT_ENUMERATOR) NEXT_COUNT
};

#define NEXT(name) ((__typeof__(&(name)))next_find(NEXT_##name))

/* Works before the constructor has run, too. */
void *next_find(enum next_function function);

/* Finds them all. Later would not do: dlsym wipes what dlerror has to say, and takes a lock that
 * a constructor may hold while it waits for the calling thread. */
void next_find_early(void);

#endif
