/* Copies the used part of a recording, which may grow, change or shrink meanwhile. */
#ifndef STIPPLE_SNAPSHOT_H
#define STIPPLE_SNAPSHOT_H

#include "read/reading.h"

/* In the copy, no sample is both in a ring and in a stack's count. Returns NULL on an error. */
GBytes *snapshot_take(const struct input_file *input, GError **error);

/* How many bytes a copy may need. */
uint64_t snapshot_room(const struct input_file *input);

/* Reads one counter as it is now, or gives `otherwise`. */
uint64_t snapshot_reread(const struct input_file *input, uint64_t offset, uint64_t otherwise);

/* Drops from a copied ring what has left the file's since. */
void snapshot_refresh_ring(const struct input_file *input, struct rec_ring *ring,
                           rec_offset offset);

/* For a copy of a live header: the date may have been set, or the machine suspended, since the
 * program began, and its latest samples must still be dated now. */
void snapshot_follow_date(struct rec_header *header);

/* Whether some process still has the recording mapped. */
bool snapshot_is_live(const struct input_file *input);

#endif
