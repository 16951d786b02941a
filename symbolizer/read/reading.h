/* What the readers of all kinds of input share while they add up one profile. */
#ifndef STIPPLE_READING_H
#define STIPPLE_READING_H

#include "read/input_file.h"
#include "read/ledger.h"
#include "read/merge.h"
#include "read/overlap.h"
#include "read/read.h"

struct reading {
    struct profile *profile;
    struct profile *names; /* stored ones, which go to the locations that were sampled */
    struct merge waits;    /* into a profile of their own, or into NULL while there are none */
    struct overlap overlap;
    const char *binary;
    const struct period *period; /* or NULL */
    GArray *uncut;               /* the indexes of samples that have yet to be cut to it */
    struct ledger ledger;
    GArray *stints;  /* of struct stint */
    uint64_t weight; /* so far: nanoseconds, plus the periods that have no clock */
    const struct module *histogram_module; /* `binary`, once a histogram has needed it */
    const struct thread *histogram_thread;
};

void reading_begin(struct reading *reading, const struct read_options *options);

/* Settles the account and gives the profile away. */
struct profile *reading_end(struct reading *reading);

/* Makes room for `count` times `each` under MOST_WEIGHT, or returns false. */
bool reading_admit(struct reading *reading, uint64_t count, uint64_t each);

#endif
