/* Narrows a profile to the samples that the user asked for. */
#ifndef STIPPLE_MODEL_FILTER_H
#define STIPPLE_MODEL_FILTER_H

#include "model/criteria.h"
#include "model/subset.h"

/* All is as it was typed, or NULL. A sample must meet one value of each criterion. */
struct filter {
    char **values[CRITERIA];
    gboolean running, waiting; /* both, like neither, keep all */
    char *from, *to;           /* durations since the profile's start */
    char *last;                /* a duration, which whoever reads the profile applies */
};

void filter_clear(struct filter *filter);
bool filter_is_set(const struct filter *filter);

/* Parses the value of --OPTION. Leaves `ns` alone if `typed` is NULL. */
bool parse_duration(const char *option, const char *typed, uint64_t *ns, GError **error);

/* Gives a usage error for a bad duration or an empty range. */
bool filter_check(const struct filter *filter, GError **error);

/* Of a checked filter; 0 if there is none. */
uint64_t filter_last_ns(const struct filter *filter);

/* Returns the part of `whole` that a checked filter lets through, whose account tells of it. There
 * is always one: `miss` is set as well if a value means nothing in `whole`, or nothing is left. */
struct profile *filter_apply(const struct filter *filter, const struct profile *whole,
                             GError **miss);

/* From the first process's start, which times are counted from, to the last one's end. */
struct period lifetime_of(const struct profile *profile);

/* How well the moments stand for the samples. */
struct timing {
    bool is_estimate;
    uint64_t untimed_ns; /* of markers that have no moments */
};

struct timing timing_of(const struct profile *whole);

#endif
