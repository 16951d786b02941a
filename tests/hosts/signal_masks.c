/* Blocks signals in every way, and reads its masks back. */
/* Build with: -Wno-deprecated-declarations */
#include <setjmp.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "signal_host.h"

static KEPT void work_blocked(void)
{
    CHECK(mask_is(everything()));
    work(WORK_MS);
    CHECK(mask_is(everything()));
}

static KEPT void by_call(void)
{
    int numbers[] = {chosen, SIGSTKFLT, SIGUSR1};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        sigset_t one = only(numbers[i]), rest = everything();
        sigdelset(&rest, numbers[i]);
        set_mask(one);
        CHECK(mask_is(one));
        CHECK(sigprocmask(SIG_BLOCK, &rest, NULL) == 0 && mask_is(everything()));
        CHECK(sigprocmask(SIG_UNBLOCK, &one, NULL) == 0 && mask_is(rest));
        CHECK(sigprocmask(SIG_UNBLOCK, &rest, NULL) == 0 && mask_is(only(0)));
    }
    sigset_t all = everything();
    CHECK(sigprocmask(99, &all, NULL) == -1 && errno == EINVAL);
    CHECK(pthread_sigmask(SIG_BLOCK, &all, NULL) == 0);
    work_blocked();
}

static KEPT void by_old_calls(void)
{
    CHECK(sighold(SIGURG) == 0 && sigblock(0) == 1 << (SIGURG - 1));
    CHECK(sigrelse(SIGURG) == 0 && sigblock(~0) == 0);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        CHECK(sighold(number) == 0);
    work_blocked();
}

static KEPT void by_syscall(void)
{
    uint64_t one = UINT64_C(1) << (chosen - 1), all = UINT64_MAX, before;
    CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, 8, NULL, 8) == -1 && errno == EFAULT);
    CHECK(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &one, &before, 8) == 0 && before == 0);
    CHECK(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, 8) == 0 && before == one);
    work_blocked();
}

static KEPT void *in_thread(void *unused)
{
    work_blocked();
    return unused;
}

static void run_thread(const pthread_attr_t *attributes)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, attributes, in_thread, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

static void by_attribute(void)
{
    pthread_attr_t attributes;
    sigset_t all = everything();
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setsigmask_np(&attributes, &all) == 0);
    run_thread(&attributes);
    CHECK(mask_is(only(0)));
}

static void by_creator(void)
{
    set_mask(everything());
    run_thread(NULL);
    CHECK(mask_is(everything()));
}

static void has_only_chosen(void)
{
    CHECK(mask_is(only(chosen)));
}

static void by_exec(void)
{
    pid_t child;
    int status;
    set_mask(only(chosen));
    arguments[1] = "has_only_chosen";
    CHECK(posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ) == 0);
    CHECK(waitpid(child, &status, 0) == child && status == 0 && mask_is(only(chosen)));
    set_mask(everything());
    arguments[1] = "work_blocked";
    CHECK(execv(arguments[0], arguments) == 0);
}

static KEPT void on_signal(int number)
{
    (void)number;
    work_blocked();
}

static KEPT void by_handler(void)
{
    struct sigaction action;
    handle(SIGUSR1, on_signal, 0, only(chosen));
    CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && are_alike(action.sa_mask, only(chosen)));
    handle(SIGUSR1, on_signal, 0, everything());
    CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && are_alike(action.sa_mask, everything()));
    raise(SIGUSR1);
    CHECK(mask_is(only(0)));
}

static KEPT void in_context(void)
{
    work_blocked();
}

static void by_context(void)
{
    static char stack[64 << 10];
    ucontext_t home, fiber;
    CHECK(getcontext(&fiber) == 0);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &home;
    sigfillset(&fiber.uc_sigmask);
    makecontext(&fiber, in_context, 0);
    CHECK(swapcontext(&home, &fiber) == 0 && mask_is(only(0)));
}

static KEPT void jump_between(sigset_t saved, sigset_t later)
{
    sigjmp_buf place;
    set_mask(saved);
    if (!sigsetjmp(place, 1)) {
        set_mask(later);
        siglongjmp(place, 1);
    }
    CHECK(mask_is(saved));
}

static KEPT void by_jump(void)
{
    jump_between(only(0), only(chosen));
    jump_between(only(chosen), only(0));
    jump_between(only(0), everything());
    jump_between(only(chosen), everything());
    jump_between(everything(), only(0));
    work_blocked();
}

MAIN(SCENARIO(by_call), SCENARIO(by_old_calls), SCENARIO(by_syscall), SCENARIO(by_attribute),
     SCENARIO(by_creator), SCENARIO(by_exec), SCENARIO(has_only_chosen), SCENARIO(work_blocked),
     SCENARIO(by_handler), SCENARIO(by_context), SCENARIO(by_jump))
