/* The identity of ELF files. */
#ifndef STIPPLE_BINARY_H
#define STIPPLE_BINARY_H

#include "model/profile.h"

/* The module of the ELF file at `path`, of any class and machine. Returns NULL on an error. */
const struct module *binary_module(struct profile *profile, const char *path, GError **error);

/* Returns new hex text, or NULL for no bytes. */
char *binary_format_build_id(const uint8_t *bytes, size_t size);

#endif
