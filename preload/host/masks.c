#include "host/masks.h"

#include "host/actions.h"
#include "host/held.h"
#include "host/next.h"
#include "sample/session.h"

static uint64_t our_bit(void)
{
    return SIGNAL_BIT(session.signal);
}

static uint64_t witness_bit(void)
{
    return SIGNAL_BIT(session.signal == SIGSTKFLT ? SIGPWR : SIGSTKFLT);
}

static uint64_t both_bits(void)
{
    return our_bit() | witness_bit();
}

uint64_t masks_to_real(uint64_t believed)
{
    return believed & our_bit() ? (believed & ~our_bit()) | witness_bit() : believed;
}

uint64_t masks_from_real(uint64_t real, uint64_t original)
{
    bool is_ambiguous = (real & witness_bit()) && (original & both_bits());
    return is_ambiguous ? (real & ~witness_bit()) | (original & both_bits()) : real;
}

static bool is_nearly_full(uint64_t mask)
{
    return (mask | our_bit()) >> 56 == 0xff;
}

/* The witness means what it last meant in a mask of this kind, or else what is likeliest. */
static HOT uint64_t believed_mask(const struct thread *thread, uint64_t real)
{
    uint64_t last = LOAD(thread->blocked_with);
    if (last && is_nearly_full(last) == is_nearly_full(real))
        return masks_from_real(real, last);
    return masks_from_real(real, is_nearly_full(real) ? both_bits() : our_bit());
}

HOT bool masks_host_blocks(const struct thread *thread, uint64_t real)
{
    return believed_mask(thread, real) & our_bit();
}

static HOT void believe(struct thread *thread, uint64_t believed)
{
    if (believed & both_bits())
        STORE(thread->blocked_with, believed);
    STORE(thread->is_blocking, (believed & our_bit()) != 0);
}

void masks_adopt(struct thread *thread)
{
    believe(thread, sys_mask_signals(SIG_BLOCK, 0));
}

void masks_begin(struct thread *thread)
{
    thread->is_waiting = thread->is_parked = false;
    thread->blocked_with = 0;
    held_clear(&thread->held);
    masks_adopt(thread);
}

void masks_after_fork(struct thread *thread)
{
    held_after_fork(thread);
    if (EXCHANGE(thread->is_parked, false))
        masks_admit_signal(thread);
}

static bool kernel_holds_signal(void)
{
    uint64_t pending = 0;
    SYS(rt_sigpending, &pending, sizeof pending);
    return pending & our_bit();
}

void masks_admit_signal(struct thread *thread)
{
    if (thread->is_blocking) {
        sys_mask_signals(SIG_BLOCK, witness_bit());
        if (thread->is_parked && kernel_holds_signal())
            return;
    }
    held_unpark(thread);
    sys_mask_signals(SIG_UNBLOCK, our_bit());
    if (!thread->is_blocking)
        held_offer(thread);
}

static uint64_t changed(uint64_t mask, int how, uint64_t named)
{
    return how == SIG_BLOCK ? mask | named : how == SIG_UNBLOCK ? mask & ~named : named;
}

int masks_change(int how, const sigset_t *set, sigset_t *before)
{
    struct thread *thread = this_thread();
    if (!thread)
        return NEXT(pthread_sigmask)(how, set, before);
    sigset_t given = {0}, ignored;
    uint64_t named = set ? *mask_bits(set) : 0;
    /* Whether the witness can go depends on the old mask, so that is left for a second call. */
    *mask_bits(&given) = how == SIG_UNBLOCK
                             ? named & ~both_bits()
                             : masks_to_real(named) | (thread->is_parked ? our_bit() : 0);
    before = before ? before : &ignored;
    int error = NEXT(pthread_sigmask)(how, set ? &given : NULL, before);
    if (error)
        return error;

    uint64_t real = *mask_bits(before);
    *mask_bits(before) = believed_mask(thread, real);
    if (!set)
        return 0;
    uint64_t believed = changed(*mask_bits(before), how, named);
    real = changed(real, how, *mask_bits(&given));
    believe(thread, believed);
    if ((real & witness_bit()) && !(believed & both_bits()))
        sys_mask_signals(SIG_UNBLOCK, witness_bit());
    if ((real & our_bit()) || thread->is_parked || held_is_pending(thread))
        masks_admit_signal(thread);
    return 0;
}

bool masks_bequeath(void)
{
    struct thread *thread = this_thread();
    if (!thread)
        return false;
    uint64_t believed = believed_mask(thread, sys_mask_signals(SIG_BLOCK, 0));
    believe(thread, believed);
    if (believed & our_bit())
        sys_mask_signals(SIG_SETMASK, believed);
    return believed & our_bit();
}

void masks_swap(struct mask_swap *swap, const sigset_t *temporary)
{
    struct thread *thread = this_thread();
    *swap = (struct mask_swap){.thread = thread, .real = *temporary};
    if (!thread)
        return;
    bool admits = !(*mask_bits(temporary) & our_bit());
    /* If the wait is to unblock the host's signal, that must not arrive just before it. */
    swap->has_blocked = admits && masks_bequeath();
    swap->blocked_with = thread->blocked_with;
    swap->was_blocking = thread->is_blocking;
    thread->was_woken_by_sample = false;
    believe(thread, *mask_bits(temporary));
    /* The handler could not tell that the wait blocks a signal which the thread does not. */
    if (!thread->is_parked && !actions_host_has_handler())
        *mask_bits(&swap->real) = masks_to_real(*mask_bits(temporary));
    if (swap->has_blocked)
        held_offer(thread);
}

HOT void masks_note_sample(struct thread *thread, const ucontext_t *context)
{
    uint64_t real = *mask_bits(&context->uc_sigmask);
    /* Only a wait's own mask lets a signal through that the context blocks. Had a handler of the
     * host's been started first, the context would be that handler's. */
    if (real & our_bit()) {
        thread->was_woken_by_sample = true;
    } else if (!masks_host_blocks(thread, real)) {
        believe(thread, 0); /* a jump or a handler's return may have unblocked it */
        held_offer(thread);
    }
}

bool masks_swap_back(const struct mask_swap *swap, int result)
{
    struct thread *thread = swap->thread;
    if (!thread)
        return true;
    bool was_cut_short = EXCHANGE(thread->was_woken_by_sample, false) && result < 0;
    STORE(thread->blocked_with, swap->blocked_with);
    STORE(thread->is_blocking, swap->was_blocking);
    if (swap->has_blocked)
        masks_admit_signal(thread);
    else if (!thread->is_blocking)
        held_offer(thread);
    return !was_cut_short;
}
