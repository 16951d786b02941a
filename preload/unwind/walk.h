/* Walks the stack of the code that a signal interrupted. Handler-safe. */
#ifndef STIPPLE_WALK_H
#define STIPPLE_WALK_H

#include "format.h"
#include "unwind/memory.h"

/* Stores from 1 to `max_depth` frames, innermost first. Returns how many, and why no more.
 * `stack` is the thread's own, as far as it is known; the code may be on any other. */
struct rec_stack_key walk_stack(const mcontext_t *context, struct address_range stack,
                                rec_frame *frames, unsigned max_depth);

#endif
