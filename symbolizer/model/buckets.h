/* A bare histogram's address stands for a whole bucket, which may hold parts of several
 * functions. Naming it after its first byte would blame the wrong one. */
#ifndef STIPPLE_BUCKETS_H
#define STIPPLE_BUCKETS_H

#include "model/profile.h"

/* Before naming: adds locations throughout each bucket. */
void buckets_probe(struct profile *profile);

/* After naming: renames each bucket after all the functions in it, like "parse or print", and
 * notes how much is in doubt. */
void buckets_rename(struct profile *profile);

/* For views finer than a function: notes if a bucket seems to hold several instructions. */
void buckets_note_coarse(struct profile *profile);

#endif
