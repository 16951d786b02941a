/* The log of all that was counted lately, which neither the reservoir nor the cap thins out.
 * Any number of threads and forked children may add at once. Handler-safe. */
#ifndef STIPPLE_RECENT_H
#define STIPPLE_RECENT_H

#include "store/arena.h"

/* Fills in `mark` and `logged_ns`, and adds the entry with its `key.depth` frames. Call it before
 * the sample leaves its ring, and before its counter is raised. */
void recent_add(struct arena *arena, struct rec_recent entry, const rec_frame *frames);

#endif
