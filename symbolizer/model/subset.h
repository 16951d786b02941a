/* Copies a part of a profile. */
#ifndef STIPPLE_MODEL_SUBSET_H
#define STIPPLE_MODEL_SUBSET_H

#include "model/period.h"

/* A new profile of the samples with new `weights`, by index, and of their moments in `period`.
 * A sample of no weight is left out. The account, modules, processes and threads stay whole. */
struct profile *subset_of(const struct profile *whole, const struct weight *weights,
                          struct period period);

#endif
