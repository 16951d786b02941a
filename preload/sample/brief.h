/* Evens out the luck of threads and forked children that live for a few kernel ticks at most.
 *
 * A tick meets such a life or misses it, and on a busy machine it misses too often, since the
 * scheduler starts new lives just after a tick. So when one ends, the difference between its real
 * and its sampled time goes into an account, which the next one that was met settles. Only lives
 * of one kind and of like length share an account. Handler-safe. */
#ifndef STIPPLE_BRIEF_H
#define STIPPLE_BRIEF_H

#include "sample/track.h"

/* Opens the accounts, for this process and those forked from it. */
void brief_init(void);

/* The life that `track` records is over, after `cpu_ns`. `kind` is the function that it ran. */
void brief_settle(struct track *track, const void *kind, uint64_t cpu_ns);

#endif
