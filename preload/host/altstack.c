#include "host/altstack.h"

#include <errno.h>
#include <unistd.h>

#include "host/next.h"

#define SS_AUTODISARM (1U << 31)
#define HALF_SIZE (SIGNAL_STACK_SIZE / 2)
#define ROOMY_SIZE ((size_t)128 << 10)
#define ENTRY_SIZE 512 /* what our handlers use before they leave the stack that they came on */

static const stack_t no_stack = {.ss_flags = SS_DISABLE};

static bool is_in_ours(struct thread *thread, const void *address)
{
    return (uintptr_t)address - (uintptr_t)thread_signal_stack(thread) < SIGNAL_STACK_SIZE;
}

static bool install_ours(struct thread *thread)
{
    stack_t ours = {.ss_sp = thread_signal_stack(thread), .ss_size = SIGNAL_STACK_SIZE};
    return SYS(sigaltstack, &ours, NULL) == 0;
}

bool altstack_begin(struct thread *thread)
{
    stack_t found = no_stack; /* a sanitizer may have been here first */
    SYS(sigaltstack, NULL, &found);
    thread->host_signal_stack = found;
    return !(found.ss_flags & SS_DISABLE) || install_ours(thread);
}

bool altstack_end(struct thread *thread)
{
    stack_t found = no_stack;
    return SYS(sigaltstack, NULL, &found) == 0 &&
           (!is_in_ours(thread, found.ss_sp) || SYS(sigaltstack, &no_stack, NULL) == 0);
}

static bool holds(const stack_t *stack, const void *address)
{
    return (uintptr_t)address - (uintptr_t)stack->ss_sp < stack->ss_size;
}

static bool is_on(const stack_t *stack)
{
    return holds(stack, __builtin_frame_address(0));
}

static bool holds_two_frames(const stack_t *stack)
{
    static size_t frame_size;
    if (!LOAD(frame_size))
        STORE(frame_size, (size_t)sysconf(_SC_MINSIGSTKSZ));
    return stack->ss_size >= 2 * (LOAD(frame_size) + ENTRY_SIZE);
}

int altstack_change(const stack_t *wanted, stack_t *before)
{
    struct thread *thread = this_thread();
    if (!thread)
        return NEXT(sigaltstack)(wanted, before);
    stack_t hosts = thread->host_signal_stack, next = wanted ? *wanted : no_stack;
    if (wanted && is_on(&hosts) && !((unsigned)hosts.ss_flags & SS_AUTODISARM)) {
        errno = EPERM; /* the kernel may have ours in its place */
        return -1;
    }
    /* Between the two calls, a sample must not meet a stack that is too small, or none. */
    uint64_t mask = wanted ? sys_mask_signals(SIG_BLOCK, ALL_SIGNALS) : 0;
    int result = NEXT(sigaltstack)(wanted, before);
    if (result == 0 && wanted) {
        thread->host_signal_stack = next.ss_flags & SS_DISABLE ? no_stack : next;
        if (!holds_two_frames(&thread->host_signal_stack))
            install_ours(thread);
    }
    if (wanted)
        sys_mask_signals(SIG_SETMASK, mask);
    if (result == 0 && before && is_in_ours(thread, before->ss_sp)) {
        if (hosts.ss_size && ((before->ss_flags & SS_ONSTACK) || is_on(&hosts)))
            hosts.ss_flags |= SS_ONSTACK;
        *before = hosts;
    }
    return result;
}

static void install_ours_for(void *thread)
{
    install_ours(thread);
}

void altstack_make_room(void)
{
    struct thread *thread = this_thread();
    if (!thread || thread->host_signal_stack.ss_size >= ROOMY_SIZE ||
        !is_on(&thread->host_signal_stack))
        return;
    /* The kernel will not replace a stack that SP is in. It puts the host's back at sigreturn. */
    uint64_t mask = sys_mask_signals(SIG_BLOCK, ALL_SIGNALS);
    cpu_call_on_stack(thread, install_ours_for, thread);
    sys_mask_signals(SIG_SETMASK, mask);
}

struct delivery {
    full_handler *handler;
    int signal;
    siginfo_t *info;
    ucontext_t *context;
    uint64_t mask;
    char *spare_half;
};

/* Later signals get the half of our stack that holds neither this one's frame nor its handler.
 * Nothing needs putting right if the handler jumps out. */
static void deliver(void *argument)
{
    const struct delivery *it = argument;
    stack_t spare = {.ss_sp = it->spare_half, .ss_size = HALF_SIZE};
    SYS(sigaltstack, &spare, NULL);
    sys_mask_signals(SIG_SETMASK, it->mask);
    it->handler(it->signal, it->info, it->context);
    sys_mask_signals(SIG_BLOCK, ALL_SIGNALS);
}

bool altstack_run_elsewhere(full_handler *handler, bool wants_hosts, int signal, siginfo_t *info,
                            ucontext_t *context)
{
    struct thread *thread = this_thread();
    if (!thread || !thread->host_signal_stack.ss_size)
        return false;
    const stack_t *hosts = &thread->host_signal_stack;
    struct cpu_registers interrupted;
    cpu_read_context(&interrupted, &context->uc_mcontext);
    const char *sp = (const char *)interrupted.value[CPU_SP];
    bool is_nested = is_in_ours(thread, sp) || holds(hosts, sp);
    bool is_misplaced = wants_hosts ? is_in_ours(thread, context) : holds(hosts, context);
    if (is_nested || !is_misplaced || SYS(sigaltstack, NULL, NULL) != 0)
        return false;

    char *lower = thread_signal_stack(thread), *upper = lower + HALF_SIZE;
    uintptr_t top = wants_hosts ? (uintptr_t)hosts->ss_sp + hosts->ss_size : (uintptr_t)upper;
    struct delivery delivery = {handler,
                                signal,
                                info,
                                context,
                                sys_mask_signals(SIG_BLOCK, ALL_SIGNALS),
                                wants_hosts && (char *)context >= upper ? lower : upper};
    cpu_call_on_stack(&delivery, deliver, (void *)(top & ~(uintptr_t)15));
    return true;
}
