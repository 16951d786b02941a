#include "host/altstack.h"

#include <unistd.h>

#include "host/next.h"

#define ROOMY_SIZE ((size_t)128 << 10)
#define ENTRY_SIZE 512 /* what our handlers use before they leave the stack that they came on */

static const stack_t no_stack = {.ss_flags = SS_DISABLE};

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
           (found.ss_sp != thread_signal_stack(thread) || SYS(sigaltstack, &no_stack, NULL) == 0);
}

static bool is_on(const stack_t *stack)
{
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)stack->ss_sp < stack->ss_size;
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
    if (result == 0 && before && before->ss_sp == thread_signal_stack(thread)) {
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
