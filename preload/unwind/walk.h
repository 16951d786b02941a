/* Walks the stack of the code that a signal interrupted. Handler-safe. */
#ifndef STIPPLE_WALK_H
#define STIPPLE_WALK_H

#include "format.h"
#include "unwind/memory.h"

#define WALKER_FOOTPRINTS 64

/* What a thread keeps between walks. */
struct walker {
    struct address_range stack; /* its own, as far as it is known; the code may be on any other */
    /* What the last walk read. The next is likely to read it too, and fetches it all at once. */
    unsigned footprint_count;
    struct footprint {
        const void *rules, *stack;
    } footprints[WALKER_FOOTPRINTS];
};

/* Starts to fetch what the next walk is likely to read. */
void walk_prefetch(const struct walker *walker);

/* Stores from 1 to `max_depth` frames, innermost first. Returns how many, and why no more. */
struct rec_stack_key walk_stack(const mcontext_t *context, struct walker *walker, rec_frame *frames,
                                unsigned max_depth);

#endif
