/* The profile's folder, and the names of the files in it. One thread at a time. */
#ifndef STIPPLE_FOLDER_H
#define STIPPLE_FOLDER_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "host/cluster.h"

/* Absolute, so that it survives chdir. */
const char *folder_path(void);

/* Settles on what `out` expands to. For NULL, takes the job's folder, or else makes a new one for
 * `program`. Returns 0 or -errno. */
int folder_choose(const char *out, const char *program, const struct member *member);

/* Creates the folder. Returns 0 or -errno. */
int folder_make(bool with_parents);

/* Writes FOLDER/PROGRAM.PID[.counter].suffix into `path`. Returns 0 or -errno. */
int folder_name_file(char path[PATH_MAX], uint32_t counter, const char *suffix);

/* Creates such a file with the first `*counter` that is free. Returns a descriptor or -errno. */
int folder_create_file(char path[PATH_MAX], uint32_t *counter, const char *suffix);

#endif
