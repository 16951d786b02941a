/* Copies the used part of a recording, which may grow, change or shrink meanwhile. */
#ifndef STIPPLE_SNAPSHOT_H
#define STIPPLE_SNAPSHOT_H

#include "read/reading.h"

/* In the copy, no sample is both in a ring and in a stack's count. Returns NULL on an error. */
GBytes *snapshot_take(const struct input *input, GError **error);

/* Whether some process still has the recording mapped. */
bool snapshot_is_live(const struct input *input);

#endif
