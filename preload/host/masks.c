#include "host/masks.h"

#include "host/held.h"
#include "host/next.h"
#include "sample/session.h"

static uint64_t our_bit(void)
{
    return SIGNAL_BIT(session.signal);
}

/* sigreturn and siglongjmp restore masks unseen. So the belief is kept with the mask that went
 * with it, and lapses if part of that has been unblocked since. */
bool masks_host_blocks(const struct thread *thread, uint64_t real)
{
    uint64_t with = LOAD(thread->blocked_with);
    return (real & our_bit()) || (with && ((real | our_bit()) & with) == with);
}

uint64_t masks_believe(struct thread *thread, uint64_t believed)
{
    /* The kernel and glibc leave these out of any mask. */
    uint64_t never = SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(32) | SIGNAL_BIT(33);
    STORE(thread->blocked_with, believed & our_bit() ? believed & ~never : 0);
    return believed & ~our_bit();
}

void masks_begin(struct thread *thread)
{
    thread->is_waiting = thread->is_parked = false;
    held_clear(&thread->held);
    masks_believe(thread, sys_mask_signals(SIG_BLOCK, 0));
}

void masks_after_fork(struct thread *thread)
{
    held_after_fork(thread);
    if (EXCHANGE(thread->is_parked, false))
        masks_admit_signal(thread);
}

void masks_admit_signal(struct thread *thread)
{
    if (EXCHANGE(thread->is_parked, false))
        sampler_resume(&thread->sampler);
    sys_mask_signals(SIG_UNBLOCK, our_bit());
    if (!thread->blocked_with)
        held_offer(thread);
}

int masks_change(int how, const sigset_t *set, sigset_t *before)
{
    struct thread *thread = this_thread();
    if (!thread)
        return NEXT(pthread_sigmask)(how, set, before);
    sigset_t allowed = {0}, ignored;
    uint64_t named = set ? *mask_bits(set) : 0;
    *mask_bits(&allowed) = named & ~our_bit();
    before = before ? before : &ignored;
    int error = NEXT(pthread_sigmask)(how, set ? &allowed : NULL, before);
    if (error)
        return error;

    uint64_t real = *mask_bits(before);
    uint64_t believed = real | (masks_host_blocks(thread, real) ? our_bit() : 0);
    *mask_bits(before) = believed;
    if (!set)
        return 0;
    masks_believe(thread, how == SIG_BLOCK     ? believed | named
                          : how == SIG_UNBLOCK ? believed & ~named
                                               : named);
    if ((real & our_bit()) || thread->is_parked || held_is_pending(thread))
        masks_admit_signal(thread);
    return 0;
}

bool masks_bequeath(void)
{
    struct thread *thread = this_thread();
    if (!thread || !thread->blocked_with ||
        !masks_host_blocks(thread, sys_mask_signals(SIG_BLOCK, 0)))
        return false;
    sys_mask_signals(SIG_BLOCK, our_bit());
    return true;
}

const sigset_t *masks_swap(struct mask_swap *swap, const sigset_t *temporary)
{
    struct thread *thread = swap->thread = temporary ? this_thread() : NULL;
    if (!thread)
        return temporary;
    swap->blocked_with = thread->blocked_with;
    /* If the wait is to unblock the host's signal, that must not arrive just before it. */
    swap->has_blocked = !(*mask_bits(temporary) & our_bit()) && masks_bequeath();
    swap->real = (sigset_t){0};
    *mask_bits(&swap->real) = masks_believe(thread, *mask_bits(temporary));
    if (swap->has_blocked)
        held_offer(thread);
    return &swap->real;
}

void masks_swap_back(const struct mask_swap *swap)
{
    struct thread *thread = swap->thread;
    if (!thread)
        return;
    STORE(thread->blocked_with, swap->blocked_with);
    if (swap->has_blocked || held_is_pending(thread))
        masks_admit_signal(thread);
}
