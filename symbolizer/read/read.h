/* Turns whatever the user names into the model. Its kind is told by content. */
#ifndef STIPPLE_READ_H
#define STIPPLE_READ_H

#include "model/profile.h"

struct read_options {
    const char *binary;                    /* the ELF file that bare histograms are of, or NULL */
    void (*on_newest)(const char *folder); /* hears which one is read if none was named; or NULL */
};

/* Adds up the profiles at `paths`, which ends in NULL. None means the newest profile in the
 * working directory. Locations are not named yet. Returns NULL on an error. */
struct profile *read_profiles(const char *const *paths, const struct read_options *options,
                              GError **error);

#endif
