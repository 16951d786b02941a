/* The label that the program gave a thread. Setting one only copies it. It enters the recording
 * when a sample first meets it, so labels that never ran take no room. Handler-safe. */
#ifndef STIPPLE_LABEL_H
#define STIPPLE_LABEL_H

#include "format.h"
#include "stipple.h"

struct label {
    const char *text; /* one of `copies`, or NULL */
    /* A sample may interrupt the writing of one, and then reads the other. */
    char copies[2][STIPPLE_LABEL_MAX + 1];
};

/* Only the label's own thread calls these. */
void label_set(struct label *label, const char *text);

/* The value for a rec_stack_key's `label`. */
rec_offset label_record(const struct label *label);

#endif
