/* Moves samples from rings into their threads' stack tables and the timeline. Handler-safe. */
#ifndef STIPPLE_DRAIN_H
#define STIPPLE_DRAIN_H

#include "store/ring.h"

/* Returns false, at once, if somebody else is draining the ring. */
bool drain_ring(struct ring *ring);

/* Drains the rings of all threads of this process. */
void drain_process(void);

#endif
