/* Every way to set a signal's action, a thread's mask or its signal stack. */
#include <errno.h>

#include "host/actions.h"
#include "host/altstack.h"
#include "host/held.h"
#include "host/masks.h"
#include "host/next.h"

EXPORT int sigaction(int number, const struct sigaction *wanted, struct sigaction *before)
{
    return actions_change(number, wanted, before);
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags)
{
    struct sigaction wanted = {.sa_handler = handler, .sa_flags = (int)flags}, before;
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    return actions_change(number, &wanted, &before) == 0 ? before.sa_handler : SIG_ERR;
}

/* libc's own remembers siginterrupt, so it is used where it can be. */
EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    if (actions_is_ours(number))
        return set_handler(number, handler, SA_RESTART);
    return actions_unwrap(number, NEXT(signal)(number, handler));
}

EXPORT sighandler_t bsd_signal(int number, sighandler_t handler)
{
    return signal(number, handler);
}

EXPORT sighandler_t ssignal(int number, sighandler_t handler)
{
    return signal(number, handler);
}

/* What signal means in strict ISO C. */
EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return set_handler(number, handler, SA_RESETHAND | SA_NODEFER);
}

EXPORT sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return __sysv_signal(number, handler);
}

EXPORT int sigignore(int number)
{
    return set_handler(number, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

EXPORT int sigaltstack(const stack_t *wanted, stack_t *before)
{
    return altstack_change(wanted, before);
}

EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *before)
{
    return masks_change(how, set, before);
}

static int change_mask(int how, const sigset_t *set, sigset_t *before)
{
    int error = masks_change(how, set, before);
    if (error)
        errno = error;
    return error ? -1 : 0;
}

EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *before)
{
    return change_mask(how, set, before);
}

EXPORT int pthread_kill(pthread_t id, int number)
{
    return actions_is_ours(number) && held_send(id) ? 0 : NEXT(pthread_kill)(id, number);
}

/* A context that libc saved has a real mask already; one that the host filled in may not. */
static const ucontext_t *with_real_mask(const ucontext_t *context)
{
    uint64_t *mask = mask_bits(&context->uc_sigmask);
    if (this_thread() && *mask != masks_to_real(*mask))
        *mask = masks_to_real(*mask);
    return context;
}

EXPORT int setcontext(const ucontext_t *context)
{
    return NEXT(setcontext)(with_real_mask(context));
}

EXPORT int swapcontext(ucontext_t *saved, const ucontext_t *context)
{
    return NEXT(swapcontext)(saved, with_real_mask(context));
}

/* System V's and BSD's. */

static int change_one(int how, int number, sigset_t *before)
{
    sigset_t set = {0};
    return sigaddset(&set, number) == 0 ? change_mask(how, &set, before) : -1;
}

EXPORT int sighold(int number)
{
    return change_one(SIG_BLOCK, number, NULL);
}

EXPORT int sigrelse(int number)
{
    return change_one(SIG_UNBLOCK, number, NULL);
}

EXPORT sighandler_t sigset(int number, sighandler_t handler)
{
    bool holds = handler == SIG_HOLD;
    struct sigaction wanted = {.sa_handler = handler}, before;
    sigset_t mask;
    if (actions_change(number, holds ? NULL : &wanted, &before) != 0 ||
        change_one(holds ? SIG_BLOCK : SIG_UNBLOCK, number, &mask) != 0)
        return SIG_ERR;
    return *mask_bits(&mask) & SIGNAL_BIT(number) ? SIG_HOLD : before.sa_handler;
}

static int change_first_32(int how, int signals)
{
    sigset_t set = {0}, before;
    *mask_bits(&set) = (unsigned)signals;
    return change_mask(how, &set, &before) == 0 ? (int)*mask_bits(&before) : -1;
}

EXPORT int sigblock(int signals)
{
    return change_first_32(SIG_BLOCK, signals);
}

EXPORT int sigsetmask(int signals)
{
    return change_first_32(SIG_SETMASK, signals);
}
