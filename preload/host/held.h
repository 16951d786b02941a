/* Signals with our number that are the host's, and that came while it believed them blocked.
 * The kernel cannot keep them pending without keeping our own out too, so they wait here.
 * A thread that can take one is sent a nudge, which stands for it. Async-signal-safe. */
#ifndef STIPPLE_HELD_H
#define STIPPLE_HELD_H

#include "host/threads.h"

void held_clear(struct held_signal *held);
void held_after_fork(struct thread *thread);

/* From the handler: keeps `info`, which may be a nudge, for a thread that will accept it. */
void held_keep(struct thread *thread, const siginfo_t *info, ucontext_t *context);

/* Whether ours is a real-time signal, whose count and order only the kernel can keep. */
bool held_signals_queue(void);

/* Restarts the clocks, if they were stopped so that the kernel could hold a signal. */
void held_unpark(struct thread *thread);

/* The host now ignores the signal. */
void held_discard_all(void);

bool held_is_pending(const struct thread *thread);

/* Nudges `thread` if a signal is held for it or for the process. */
void held_offer(struct thread *thread);

/* Sends the host's signal to another thread by way of a nudge, and returns whether it could.
 * The kernel drops either if a sample is pending there, but that sample finds what is held. */
bool held_send(pthread_t id);

bool held_is_nudge(const siginfo_t *info);

/* Moves such a signal into `info`, if there is one. `thread` may be NULL. */
bool held_take(struct thread *thread, siginfo_t *info);

/* The host reads this signal from a signalfd, which sees only what the kernel holds. */
void held_note_signalfd(void);

#endif
