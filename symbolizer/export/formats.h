/* The formats that `stipple export` writes. */
#ifndef STIPPLE_FORMATS_H
#define STIPPLE_FORMATS_H

#include <stdio.h>

#include "model/profile.h"

struct export_options {
    const struct module *module; /* for a format of one module; else NULL */
    uint64_t granularity;
    bool full_names;
};

struct format {
    const char *name; /* also the suffix of its files */
    bool needs_names, is_of_one_module, has_granularity;
    void (*write)(FILE *out, const struct profile *profile, const struct export_options *options);
};

extern const struct format folded_format, csv_format;

#endif
