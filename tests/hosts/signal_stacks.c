/* Works on an alternate stack of the size that its second argument gives, with a guard page. */
/* Build with: -Wl,-z,now -Wno-infinite-recursion */
#include <setjmp.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "signal_host.h"

static stack_t own;
static sigjmp_buf place;

static void set_stack(void)
{
    stack_t found;
    size_t page = (size_t)getpagesize(), size = (size_t)chosen + getauxval(AT_MINSIGSTKSZ);
    char *memory =
        mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(memory, page, PROT_NONE) == 0);
    own = (stack_t){.ss_sp = memory + page, .ss_size = size};
    CHECK(sigaltstack(&own, &found) == 0 && found.ss_flags == SS_DISABLE && !found.ss_sp);
}

static void check_stack(int flags)
{
    stack_t found;
    CHECK(sigaltstack(NULL, &found) == 0 && found.ss_flags == flags);
    CHECK(found.ss_sp == own.ss_sp && found.ss_size == own.ss_size);
    CHECK(((uintptr_t)&found - (uintptr_t)own.ss_sp < own.ss_size) == (flags == SS_ONSTACK));
    CHECK(!flags || (sigaltstack(&own, NULL) == -1 && errno == EPERM));
}

static KEPT void on_signal(int number)
{
    check_stack(SS_ONSTACK);
    work(WORK_MS / 10.0);
    check_stack(SS_ONSTACK);
    handled++;
    if (number == SIGSEGV)
        siglongjmp(place, 1);
}

static KEPT void returns(void)
{
    stack_t found;
    set_stack();
    for (int i = 0; i < 10; i++) {
        int number = i % 2 ? SIGUSR1 : SIGURG;
        handle(number, on_signal, SA_ONSTACK, everything());
        CHECK(raise(number) == 0 && handled == i + 1);
        check_stack(0);
    }
    CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0);
    CHECK(sigaltstack(NULL, &found) == 0 && found.ss_flags == SS_DISABLE);
}

static KEPT void fault(void)
{
    *((volatile char *)own.ss_sp - 1) = 0;
}

static KEPT void overflow(void)
{
    volatile char room[2048];
    room[0] = 0;
    overflow();
    room[1] = room[0];
}

static KEPT void recover_from(void (*mistake)(void))
{
    set_stack();
    handle(SIGSEGV, on_signal, SA_ONSTACK, only(0));
    while (handled < 10) {
        if (!sigsetjmp(place, 1))
            mistake();
        check_stack(0);
    }
}

static KEPT void jumps(void)
{
    recover_from(fault);
}

static KEPT void overflows(void)
{
    CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){256 << 10, 256 << 10}) == 0);
    recover_from(overflow);
}

static KEPT void use_much_stack(int number)
{
    volatile char room[64 << 10];
    for (size_t i = sizeof room; i-- > 0;)
        room[i] = (char)number;
    work(WORK_MS);
}

/* Its handler does not ask for the alternate stack. */
static KEPT void needs_room(void)
{
    set_stack();
    signal(SIGURG, use_much_stack);
    CHECK(raise(SIGURG) == 0);
    check_stack(0);
}

MAIN(SCENARIO(needs_room), SCENARIO(returns), SCENARIO(jumps), SCENARIO(overflows))
