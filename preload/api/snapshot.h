/* Copies the recording into a buffer of the host's, while threads and forked children write on.
 * See stipple.h for the contracts. */
#ifndef STIPPLE_API_SNAPSHOT_H
#define STIPPLE_API_SNAPSHOT_H

#include "stipple.h"

size_t snapshot_size(void);
enum stipple_status snapshot_take(void *buffer, size_t capacity, size_t *size);

#endif
