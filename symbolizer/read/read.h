/* Turns whatever the user names into the model. Its kind is told by content. */
#ifndef STIPPLE_READ_H
#define STIPPLE_READ_H

#include "model/subset.h"

struct read_options {
    const char *binary;                  /* the ELF file that bare histograms are of, or NULL */
    void (*on_newest)(const char *path); /* hears which one is read if none was named; or NULL */
    const char *replaced; /* a file that the caller will replace, so may not be left out; or NULL */
    bool skips_stored_names; /* for a caller that has no use for them */
    /* Unless it is NULL, only the time spent in this period is read, and the account is of that.
     * Adjacent periods add up. A recent one is exact, however long the run and full the file. */
    const struct period *period;
    uint64_t
        last_ns; /* unless it is 0, the period is this long, and ends now or with the profile */
};

/* Adds up the profiles at `paths`, which ends in NULL. None means the newest profile in the
 * working directory. Only stored names are known yet. Returns NULL on an error. */
struct profile *read_profiles(const char *const *paths, const struct read_options *options,
                              GError **error);

#endif
