/* Copies a part of a profile. */
#ifndef STIPPLE_MODEL_SUBSET_H
#define STIPPLE_MODEL_SUBSET_H

#include "model/profile.h"

/* From `from_ns` up to but without `to_ns`, since 1970. */
struct period {
    uint64_t from_ns, to_ns;
};

bool period_holds(struct period period, const struct moment *moment);

/* A new profile of the samples with new `weights`, by index, and of their moments in `period`.
 * A sample of no weight is left out. The account, modules, processes and threads stay whole. */
struct profile *subset_of(const struct profile *whole, const struct weight *weights,
                          struct period period);

#endif
