/* Alternate signal stacks. A thread or a fiber may have no room for a signal frame, so each
 * thread gets a stack from the library, of which the host sees nothing. One that the host sets
 * takes its place, if it can hold our signal's frame on top of one of the host's.
 * Async-signal-safe. */
#ifndef STIPPLE_ALTSTACK_H
#define STIPPLE_ALTSTACK_H

#include "host/threads.h"

/* Each acts on the calling thread. False: our stack could not be put in, or taken out. */
bool altstack_begin(struct thread *thread);
bool altstack_end(struct thread *thread);

/* sigaltstack, as the host is to see it. */
int altstack_change(const stack_t *wanted, stack_t *before);

/* Call before a handler of the host's. If that runs on a small stack, which it may need all of,
 * samples arrive on the library's stack until it returns. */
void altstack_make_room(void);

typedef void full_handler(int, siginfo_t *, void *);

/* If a signal came on the library's stack and `handler` wants the host's, or the other way round,
 * calls it on the right one. Returns whether it did; all signals are then blocked. */
bool altstack_run_elsewhere(full_handler *handler, bool wants_hosts, int signal, siginfo_t *info,
                            ucontext_t *context);

#endif
