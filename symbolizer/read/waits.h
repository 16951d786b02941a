/* Reads the waiting time that `stipple run --wall` stores: a header, then parts, each a pack of
 * what was seen since the one before. docs/format.md is the manual. */
#ifndef STIPPLE_WAITS_H
#define STIPPLE_WAITS_H

#include "read/merge.h"
#include "read/reading.h"

#define WAITS_EXTENSION "waits"
#define WAITS_MAGIC "\x89STWAIT\n"
#define WAITS_VERSION 1u

struct waits_header {
    char magic[8];
    uint32_t version;
    int32_t pid; /* of `stipple run`; with the times, it tells this file from all others */
    uint64_t start_ns, start_realtime_ns;
};

struct waits_part {
    uint64_t size; /* of the pack that follows */
    /* When it was written, since 1970; for several that were joined, the first and the last. */
    uint64_t first_ns, last_ns;
};

bool waits_recognize(const char *head, size_t size);

/* Adds to `reading->waits`. */
bool waits_read(struct reading *reading, const struct input_file *input, GError **error);

/* Moves `reading->waits` to the profile, once all its processes and threads are known. */
void waits_settle(struct reading *reading);

/* Returns false unless a whole part starts at `offset`. */
bool waits_find_part(const struct input_file *input, uint64_t offset, struct waits_part *part);

/* Returns a new profile of the part at `offset`, or NULL if it is damaged. */
struct profile *waits_decode_part(const struct input_file *input, uint64_t offset,
                                  const struct waits_part *part);

#endif
