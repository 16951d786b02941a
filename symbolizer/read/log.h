/* Copies a recording's log of recent entries, which may be written meanwhile. */
#ifndef STIPPLE_LOG_H
#define STIPPLE_LOG_H

#include "read/reading.h"

struct log {
    char *bytes;
    GPtrArray *entries; /* whole rec_recent with their frames, in the order of logging */
    uint64_t since_ns;  /* none is missing from then on; 0 if none ever was */
    bool has_gaps;      /* else only the oldest are missing */
};

struct log log_read(const struct input_file *input, const struct rec_header *header);
void log_clear(struct log *log);

#endif
