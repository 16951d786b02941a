/* The ranks of a parallel job, and how evenly they share a row's time. */
#ifndef STIPPLE_MODEL_RANKS_H
#define STIPPLE_MODEL_RANKS_H

#include "model/profile.h"

/* The name of the row of processes that have none. */
#define NO_RANK "[no rank]"

/* Sampled or not. */
guint ranks_count(const struct profile *profile);

/* The ranks that `typed` means, like "3", "0-3,8" or "none" for -1; or NULL with an error. */
GHashTable *ranks_find(const struct profile *profile, const char *typed, GError **error);

bool ranks_hold(const struct sample *sample, GHashTable *ranks);

/* Takes all ranks but those that `values` mean off their processes, so that they do not count as
 * idle ones. */
void ranks_keep(struct profile *profile, char *const *values);

/* A new array of the samples, with those of each rank together. */
GPtrArray *ranks_sort_samples(const struct profile *profile);

/* The time of one row over ranks. It starts as all zeros. */
struct spread {
    uint64_t least_ns, mean_ns, most_ns;
    int32_t most_rank; /* if most_ns is not 0 */
    struct {
        uint64_t ns, sum_ns;
        int32_t rank;
        guint count;
    } open;
};

/* Samples must come in that order. Those of no rank do not count. */
void spread_add(struct spread *spread, const struct sample *sample);

/* Those of the `ranks` that added nothing count as 0. */
void spread_end(struct spread *spread, guint ranks);

#endif
