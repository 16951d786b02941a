/* The sampling signal is not really blocked, but the host may believe that it is. A signal that
 * nothing sends, the witness, is then blocked in its place. So the belief is part of the real mask,
 * and sigreturn, siglongjmp and swapcontext save and restore it. A signal of our number that is
 * meant for the host is held until it unblocks the signal or waits for it.
 * All of this acts on the calling thread. Async-signal-safe. */
#ifndef STIPPLE_MASKS_H
#define STIPPLE_MASKS_H

#include "host/threads.h"

/* The kernel's part of a sigset_t. */
static inline uint64_t *mask_bits(const sigset_t *set)
{
    return (uint64_t *)set->__val;
}

/* Takes the thread's present mask as the host's. Follow it with masks_admit_signal. */
void masks_adopt(struct thread *thread);

/* The same, for a new thread. */
void masks_begin(struct thread *thread);
void masks_after_fork(struct thread *thread);

/* Whether the host blocks the signal, given the thread's real mask. */
bool masks_host_blocks(const struct thread *thread, uint64_t real);

/* The mask that stands for one of the host's, and the way back, given what that was. */
uint64_t masks_to_real(uint64_t believed);
uint64_t masks_from_real(uint64_t real, uint64_t original);

/* From the handler, after each sample. */
void masks_note_sample(struct thread *thread, const ucontext_t *context);

/* Really unblocks the signal, and delivers a held one if the host now accepts it. */
void masks_admit_signal(struct thread *thread);

/* pthread_sigmask, as the host is to see it. */
int masks_change(int how, const sigset_t *set, sigset_t *before);

/* Really blocks the signal if the host does, so that a new thread or program inherits that.
 * If this returns true, call masks_admit_signal afterwards. */
bool masks_bequeath(void);

/* Brackets a wait under a temporary mask, such as ppoll's. Wait with `real`. */
struct mask_swap {
    sigset_t real;
    uint64_t blocked_with;
    struct thread *thread;
    bool has_blocked, was_blocking;
};

void masks_swap(struct mask_swap *swap, const sigset_t *temporary);

/* Takes the wait's result. False if only a sample ended it, before it began: wait again. */
bool masks_swap_back(const struct mask_swap *swap, int result);

#endif
