/* Keeps an update's size from growing with the run. */
#ifndef STIPPLE_LIVE_TRIM_H
#define STIPPLE_LIVE_TRIM_H

#include "model/profile.h"

/* Drops the threads and the images that have no samples, and the processes without threads that
 * ended before `since_ns`. */
void trim_idle(struct profile *profile, uint64_t since_ns);

#endif
