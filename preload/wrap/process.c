/* The start and end of a process. */
#include <unistd.h>

#include "host/environment.h"
#include "host/finish.h"
#include "host/fork.h"
#include "host/next.h"

EXPORT int __libc_start_main(void *main, int count, char **arguments, void *init, void *fini,
                             void *loader_fini, void *stack_end)
{
    environment_export(arguments + count + 1);
    return NEXT(__libc_start_main)(main, count, arguments, init, fini, loader_fini, stack_end);
}

/* Shells and forked workers leave this way. */
EXPORT void _exit(int status)
{
    finish(REC_EXITED);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

/* The fork that runs no fork handlers. */
EXPORT pid_t _Fork(void)
{
    fork_prepare();
    pid_t child = NEXT(_Fork)();
    if (child == 0)
        fork_in_child();
    return child;
}

/* Without this, GCC's AddressSanitizer refuses to start behind any preloaded library. */
EXPORT const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
