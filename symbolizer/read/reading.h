/* What the readers of all kinds of input share while they add up one profile. */
#ifndef STIPPLE_READING_H
#define STIPPLE_READING_H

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

/* An open regular file. */
struct input {
    const char *path;
    char identity[48]; /* its device and inode */
    int fd;
    uint64_t size;
};

void reading_begin(struct reading *reading, const struct read_options *options);

/* Settles the account and gives the profile away. */
struct profile *reading_end(struct reading *reading);

/* Makes room for `count` times `each` under MOST_WEIGHT, or returns false. */
bool reading_admit(struct reading *reading, uint64_t count, uint64_t each);

/* Reads up to `size` bytes at `offset`: fewer only at the end of the file. Returns -1 on an error.
 */
gssize input_read(const struct input *input, void *buffer, size_t size, uint64_t offset,
                  GError **error);

#endif
