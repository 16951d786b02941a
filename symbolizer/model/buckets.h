/* A bare histogram's address stands for a whole bucket, which may hold parts of several
 * functions. Naming it after its first byte would blame the wrong one. */
#ifndef STIPPLE_BUCKETS_H
#define STIPPLE_BUCKETS_H

#include "model/profile.h"

/* Runs `name_locations`, then renames each bucket after all the functions in it, like "parse or
 * print", and notes how much is in doubt. */
void buckets_name(struct profile *profile, void (*name_locations)(struct profile *));

#endif
