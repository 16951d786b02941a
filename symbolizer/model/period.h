/* Stretches of time, and what a profile's moments tell of them. */
#ifndef STIPPLE_MODEL_PERIOD_H
#define STIPPLE_MODEL_PERIOD_H

#include "model/profile.h"

/* From `from_ns` up to but without `to_ns`, since 1970. */
struct period {
    uint64_t from_ns, to_ns;
};

#define ALL_TIME ((struct period){0, UINT64_MAX})

bool period_holds(struct period period, const struct moment *moment);

/* A new array of what the moments in `period` weigh, by the sample's index. */
struct weight *weigh_moments(const struct profile *profile, struct period period);

/* From the first process's start, which times are counted from, to the last one's end. */
struct period lifetime_of(const struct profile *profile);

/* How well the moments stand for the samples. */
struct timing {
    bool is_estimate;
    uint64_t untimed_ns; /* of markers that have no moments */
};

struct timing timing_of(const struct profile *whole);

#endif
