/* Picks modules out of a profile. It need not be named. */
#ifndef STIPPLE_MODEL_MODULES_H
#define STIPPLE_MODEL_MODULES_H

#include "model/profile.h"

/* The ELF modules in which samples fell, hottest first. */
GPtrArray *modules_sampled(const struct profile *profile);

/* The hottest sampled program, else the hottest library, else NULL. */
const struct module *modules_main(const struct profile *profile);

/* The ELF module that `name` means: its path, its base name, that without a version or suffix
 * (libc.so.6 or libc), or its build ID. Returns NULL on an error: none or several. */
const struct module *modules_find(const struct profile *profile, const char *name, GError **error);

#endif
