/* Foresees whether a program that is about to start can be profiled, and records why not, since
 * it cannot say so itself. Async-signal-safe, and safe after vfork. */
#ifndef STIPPLE_ESCAPES_H
#define STIPPLE_ESCAPES_H

#include <stdbool.h>

/* A program as an exec names it. */
struct program {
    const char *path;
    char *const *environment;
    bool is_on_path;
    bool is_under_fd; /* `path` is relative to `fd`, or empty for `fd` itself */
    int fd;
};

enum prospect {
    PROSPECT_MISSING,
    PROSPECT_RUNS,
    PROSPECT_REJECTS_US, /* its loader would complain of the library, or give up */
};

enum prospect escapes_foresee(const struct program *program);

/* Whether a failure to create a recording is of a kind that the process's parent has foreseen. */
bool escapes_is_foreseen(int error);

#endif
