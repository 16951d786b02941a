#include "host/actions.h"

#include "host/altstack.h"
#include "host/held.h"
#include "host/masks.h"
#include "host/next.h"
#include "sample/session.h"

#define LAST_SIGNAL 64

/* libc's own, by a name that sanitizers leave alone: ThreadSanitizer would defer our handler. */
int __sigaction(int signal, const struct sigaction *wanted, struct sigaction *before);

struct action {
    sighandler_t handler;
    uint64_t mask;
    int flags;
};

/* The host's action for our signal. A change goes into the next slot, so that no handler sees
 * half of one. */
static struct action aside[8];
static unsigned aside_current, aside_last;
static bool is_installed;

/* For all other signals. */
static full_handler *on_stack_handlers[LAST_SIGNAL + 1];
static uint64_t handler_masks[LAST_SIGNAL + 1];

static struct action action_aside(void)
{
    return aside[LOAD(aside_current) % COUNT_OF(aside)];
}

static void set_aside(struct action action)
{
    unsigned slot = FETCH_ADD(aside_last, 1) + 1;
    aside[slot % COUNT_OF(aside)] = action;
    STORE(aside_current, slot);
}

static bool is_function(sighandler_t handler)
{
    return handler != SIG_DFL && handler != SIG_IGN;
}

static void set_real_handler(sighandler_t handler)
{
    __sigaction(session.signal, &(struct sigaction){.sa_handler = handler}, NULL);
}

static bool is_ignored_by_default(int signal)
{
    return signal == SIGURG || signal == SIGWINCH;
}

static void take_default_action(int signal)
{
    if (!is_ignored_by_default(signal)) {
        set_real_handler(SIG_DFL);
        long pid = SYS(getpid), tid = SYS(gettid);
        SYS(tgkill, pid, tid, signal);
    }
}

/* Does what the kernel would have done around the host's handler. */
static void run_hosts_handler(struct action action, siginfo_t *info, ucontext_t *context)
{
    int signal = info->si_signo;
    uint64_t mask = action.mask | (action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(signal));
    if (!held_signals_queue())
        mask = masks_to_real(mask);
    if ((unsigned)action.flags & SA_RESETHAND)
        set_aside((struct action){SIG_DFL, action.mask, action.flags});
    altstack_make_room();
    sys_mask_signals(SIG_SETMASK, mask | (*mask_bits(&context->uc_sigmask) & ~SIGNAL_BIT(signal)));
    full_handler *handler = (full_handler *)(void *)action.handler;
    if (!altstack_run_elsewhere(handler, action.flags & SA_ONSTACK, signal, info, context))
        handler(signal, info, context);
    if (this_thread()) {
        sys_mask_signals(SIG_SETMASK, ALL_SIGNALS);
        STORE(this_thread()->is_blocking, false);
        held_offer(this_thread());
    }
}

static __attribute__((noinline)) void pass_to_host(siginfo_t *info, ucontext_t *context)
{
    struct thread *thread = this_thread();
    /* If the context really blocks the signal, a wait's own mask has let it through. */
    uint64_t mask = *mask_bits(&context->uc_sigmask);
    if (thread && !(mask & SIGNAL_BIT(session.signal))) {
        if (masks_host_blocks(thread, mask)) {
            held_keep(thread, info, context);
            return;
        }
        held_unpark(thread);
    }
    if (held_is_nudge(info) && !held_take(thread, info))
        return;
    struct action action = action_aside();
    if (is_function(action.handler))
        run_hosts_handler(action, info, context);
    else if (action.handler == SIG_DFL)
        take_default_action(session.signal);
}

static HOT void on_signal(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    if (!sampler_on_signal(info, context))
        pass_to_host(info, context);
    else if (this_thread())
        masks_note_sample(this_thread(), context);
}

/* Our own signals interrupt no system call, so SA_RESTART can be as the host wants it. */
static bool install_like(struct action hosts, struct sigaction *before)
{
    bool restarts = !is_function(hosts.handler) || (hosts.flags & SA_RESTART);
    struct sigaction ours = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | (restarts ? SA_RESTART : 0)};
    *mask_bits(&ours.sa_mask) = ALL_SIGNALS;
    return __sigaction(session.signal, &ours, before) == 0;
}

static struct action action_of(const struct sigaction *action)
{
    return (struct action){action->sa_handler, *mask_bits(&action->sa_mask), action->sa_flags};
}

bool actions_install(void)
{
    struct sigaction inherited;
    is_installed = install_like(action_aside(), &inherited);
    if (is_installed)
        set_aside(action_of(&inherited));
    return is_installed;
}

bool actions_is_ours(int signal)
{
    return is_installed && signal == session.signal;
}

bool actions_host_has_handler(void)
{
    return is_function(action_aside().handler);
}

bool actions_bequeath(void)
{
    if (!is_installed || action_aside().handler != SIG_IGN)
        return false;
    struct sigaction real;
    if (__sigaction(session.signal, NULL, &real) != 0 || real.sa_sigaction != on_signal)
        return false;
    set_real_handler(SIG_IGN);
    return true;
}

void actions_reinstall(void)
{
    install_like(action_aside(), NULL);
}

static int change_ours(const struct sigaction *wanted, struct sigaction *before)
{
    struct sigaction real;
    if (__sigaction(session.signal, NULL, &real) != 0)
        return -1;
    struct action next = wanted ? action_of(wanted) : (struct action){0}, old = action_aside();
    /* A vfork child shares our memory but not our handlers, and is not sampled. */
    if (wanted && !session_is_ours() && SYS(getpid) > 0) {
        if (__sigaction(session.signal, wanted, NULL) != 0)
            return -1;
    } else if (wanted) {
        set_aside(next);
        actions_reinstall();
        if (next.handler == SIG_IGN ||
            (next.handler == SIG_DFL && is_ignored_by_default(session.signal)))
            held_discard_all();
    }
    if (before && real.sa_sigaction == on_signal) {
        *before = (struct sigaction){.sa_handler = old.handler, .sa_flags = old.flags};
        *mask_bits(&before->sa_mask) = old.mask;
    } else if (before) {
        *before = real;
    }
    return 0;
}

static void enter_on_stack_handler(int signal, siginfo_t *info, void *context)
{
    full_handler *handler = LOAD(on_stack_handlers[signal]);
    /* Without SA_SIGINFO, AArch64 passes the signal alone. The rest is where SP was at entry. */
    siginfo_t *entry = __builtin_dwarf_cfa();
    bool is_at_entry = cpu_signal_context((uint64_t)entry) != NULL;
    if (is_at_entry) {
        info = entry;
        context = entry + 1;
    }
    if ((is_at_entry || !CPU_HAS_LINK_REGISTER) &&
        altstack_run_elsewhere(handler, true, signal, info, context))
        return;
    altstack_make_room();
    handler(signal, info, context);
}

sighandler_t actions_unwrap(int signal, sighandler_t handler)
{
    bool is_wrapper = (void *)handler == (void *)enter_on_stack_handler;
    return is_wrapper ? (sighandler_t)(void *)LOAD(on_stack_handlers[signal]) : handler;
}

/* The host's handlers are sampled too, so their masks must let our signal through. */
static int change_other(int signal, const struct sigaction *wanted, struct sigaction *before)
{
    uint64_t old_mask = LOAD(handler_masks[signal]);
    full_handler *on_stack = LOAD(on_stack_handlers[signal]);
    struct sigaction real;
    bool adapts = wanted && is_function(wanted->sa_handler);
    if (adapts) {
        real = *wanted;
        real.sa_handler = actions_unwrap(signal, real.sa_handler);
        STORE(handler_masks[signal], *mask_bits(&real.sa_mask));
        *mask_bits(&real.sa_mask) = masks_to_real(*mask_bits(&real.sa_mask));
        if (real.sa_flags & SA_ONSTACK) {
            STORE(on_stack_handlers[signal], real.sa_sigaction);
            real.sa_sigaction = enter_on_stack_handler;
        }
    }
    int result = NEXT(sigaction)(signal, adapts ? &real : wanted, before);
    if (result == 0 && before && before->sa_sigaction == enter_on_stack_handler)
        before->sa_sigaction = on_stack;
    if (result == 0 && before && is_function(before->sa_handler))
        *mask_bits(&before->sa_mask) = masks_from_real(*mask_bits(&before->sa_mask), old_mask);
    return result;
}

int actions_change(int signal, const struct sigaction *wanted, struct sigaction *before)
{
    if (!is_installed || signal < 1 || signal > LAST_SIGNAL)
        return NEXT(sigaction)(signal, wanted, before);
    return signal == session.signal ? change_ours(wanted, before)
                                    : change_other(signal, wanted, before);
}
