/* A recording's table of contents. Lists start at their newest record, which is the first that a
 * file loses when it is cut short; the records of such a file are found by their shape. */
#ifndef STIPPLE_CONTENTS_H
#define STIPPLE_CONTENTS_H

#include "read/records.h"

/* Arrays of whole records, oldest first. */
struct contents {
    GPtrArray *modules, *processes, *threads, *rings, *escapes;
};

void contents_find(struct contents *contents, struct records *records);
void contents_clear(struct contents *contents);

/* Returns a new array of a thread's rec_stack. */
GPtrArray *contents_stacks(struct records *records, const struct rec_thread *thread);

/* Returns a new array of the rec_sample that wait in a ring. */
GPtrArray *contents_ring_entries(struct records *records, const struct rec_ring *ring);

/* Returns a new array of the timeline's rec_moment. */
GPtrArray *contents_moments(struct records *records);

#endif
