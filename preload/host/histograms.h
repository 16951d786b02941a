/* The Address,Count files: one for each module in which this process's samples fell.
 * Uses no allocator and no lock, as _exit may be called from a handler. One thread at a time. */
#ifndef STIPPLE_HISTOGRAMS_H
#define STIPPLE_HISTOGRAMS_H

#include <stdbool.h>
#include <stdint.h>

/* Writes all of them from the drained stacks, or none. Uses descriptors. */
bool histograms_write(uint64_t granularity);

/* Removes what histograms_write last wrote. */
void histograms_remove(void);

#endif
