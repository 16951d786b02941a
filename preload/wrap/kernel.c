/* prctl and syscall, through which hosts install seccomp filters and get around libc's signal
 * functions. */
#include <linux/seccomp.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "host/actions.h"
#include "host/altstack.h"
#include "host/fork.h"
#include "host/masks.h"
#include "host/next.h"
#include "sample/session.h"
#include "sys/sandbox.h"

/* Under the filter, the recording may be unable to grow. */
#define SANDBOX_RESERVE ((size_t)2 << 20)

static bool is_readable_filter(const struct sock_fprog *filter)
{
    /* libseccomp passes NULL, to learn what the kernel supports. */
    return sys_can_read((uint64_t)filter)
               ? filter->len > 0 && sys_can_read((uint64_t)filter->filter)
               : filter && LOAD(sandbox_filter_count);
}

/* `filter` is NULL for strict mode. */
static void enter_sandbox(const struct sock_fprog *filter)
{
    if (!session_is_ours())
        return;
    if (!filter)
        sys_forgo_cycle_counter();
    session_update_usage();
    arena_reserve(&session.arena, SANDBOX_RESERVE);
    session_count(REC_MISHAP_SANDBOXED);
    if (filter && !sandbox_filter_allows(filter, SYS_rt_sigreturn, (long[6]){0}))
        threads_stop_clocks(); /* no handler could return */
    sandbox_add(filter);
}

static void before_prctl(const long *arguments)
{
    const struct sock_fprog *filter = (const void *)arguments[2];
    if (arguments[0] == PR_SET_TSC && arguments[1] == PR_TSC_SIGSEGV)
        sys_forgo_cycle_counter();
    if (arguments[0] != PR_SET_SECCOMP)
        return;
    if (arguments[1] == SECCOMP_MODE_STRICT)
        enter_sandbox(NULL);
    else if (arguments[1] == SECCOMP_MODE_FILTER && is_readable_filter(filter))
        enter_sandbox(filter);
}

static void before_seccomp(const long *arguments)
{
    const struct sock_fprog *filter = (const void *)arguments[2];
    if ((unsigned)arguments[0] == SECCOMP_SET_MODE_STRICT && (unsigned)arguments[1] == 0)
        enter_sandbox(NULL);
    else if ((unsigned)arguments[0] == SECCOMP_SET_MODE_FILTER && is_readable_filter(filter))
        enter_sandbox(filter);
}

EXPORT int prctl(int option, ...)
{
    long a[5] = {option};
    va_list rest;
    va_start(rest, option);
    for (size_t i = 1; i < COUNT_OF(a); i++)
        a[i] = va_arg(rest, long);
    va_end(rest);
    before_prctl(a);
    return NEXT(prctl)(option, a[1], a[2], a[3], a[4]);
}

struct kernel_sigaction {
    sighandler_t handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static __attribute__((noinline)) long
change_action(int number, const struct kernel_sigaction *wanted, struct kernel_sigaction *before)
{
    struct sigaction next = {0}, old;
    if (wanted) {
        next.sa_handler = wanted->handler;
        next.sa_flags = (int)wanted->flags;
        *mask_bits(&next.sa_mask) = wanted->mask;
    }
    if (actions_change(number, wanted ? &next : NULL, &old) != 0)
        return -1;
    if (before)
        *before = (struct kernel_sigaction){old.sa_handler, (unsigned)old.sa_flags, NULL,
                                            *mask_bits(&old.sa_mask)};
    return 0;
}

/* Some callers pass bad pointers on purpose, to test them. So the kernel goes first, and a block
 * of our signal is then turned into the host's belief. */
static __attribute__((noinline)) long change_mask(int how, const uint64_t *set, uint64_t *before,
                                                  long size)
{
    struct thread *thread = this_thread();
    masks_bequeath();
    long result = NEXT(syscall)(SYS_rt_sigprocmask, how, set, before, size);
    masks_adopt(thread);
    masks_admit_signal(thread);
    return result;
}

static __attribute__((noinline)) void before_sandbox_call(long number, long a, long b, long c)
{
    (number == SYS_prctl ? before_prctl : before_seccomp)((long[]){a, b, c});
}

/* Programs also fork and clone through this, so it must end in a tail call. Six named arguments
 * arrive in the same registers as variadic ones. */
EXPORT long wrap_syscall(long number, long a, long b, long c, long d, long e,
                         long f) __asm__("syscall");

long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    if (fork_is_call(number, a, b))
        return fork_by_call(number, a, b, c, d, e);
    if (number == SYS_prctl || number == SYS_seccomp)
        before_sandbox_call(number, a, b, c);
    if (number == SYS_rt_sigaction && actions_is_ours((int)a) && d == sizeof(uint64_t))
        return change_action((int)a, (const void *)b, (void *)c);
    if (number == SYS_rt_sigprocmask && this_thread() && (unsigned)a <= SIG_SETMASK)
        return change_mask((int)a, (const void *)b, (void *)c, d);
    if (number == SYS_sigaltstack && this_thread())
        return altstack_change((const void *)a, (void *)b);
    return ((__typeof__(&wrap_syscall))next_find(NEXT_syscall))(number, a, b, c, d, e, f);
}
