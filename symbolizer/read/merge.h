/* Adds one profile's moments to another, under the same processes and threads where it has them. */
#ifndef STIPPLE_MERGE_H
#define STIPPLE_MERGE_H

#include "model/subset.h"

struct merge {
    struct profile *into;
    GHashTable *processes; /* by host, PID and start */
    GHashTable *threads;   /* by process and TID */
};

void merge_begin(struct merge *merge, struct profile *into);
void merge_end(struct merge *merge);

/* The thread like `from`, which is added with its process if need be. */
const struct thread *merge_thread(struct merge *merge, const struct thread *from);

/* Adds the notes of `from`, and its moments in `period`, each also to its sample. */
void merge_add(struct merge *merge, const struct profile *from, struct period period);

#endif
