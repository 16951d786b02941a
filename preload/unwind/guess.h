/* Finds the caller of code that has no unwind tables: JIT output, Go, bare assembly.
 * It would rather find none than a wrong one. Handler-safe. */
#ifndef STIPPLE_GUESS_H
#define STIPPLE_GUESS_H

#include "unwind/step.h"

/* Whether `address` is readable and comes right after a call, or is where handlers return to. */
bool guess_follows_call(uint64_t address);

/* Replaces `frame` by its caller, or leaves it as it is and returns false. */
bool guess_caller(struct frame *frame, struct memory *memory);

/* Whether a frame whose caller cannot be found has none, as with a goroutine's first function. */
bool guess_is_outermost(const struct frame *frame, struct memory *memory);

/* Like guess_caller, but only for a caller that calls the frame's function by name. */
bool guess_direct_caller(struct frame *frame, struct memory *memory);

#endif
