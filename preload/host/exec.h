/* What the library does around an exec or a spawn. Async-signal-safe, and safe after vfork. */
#ifndef STIPPLE_EXEC_H
#define STIPPLE_EXEC_H

#include <stdbool.h>

enum exec_lookup {
    EXEC_AS_GIVEN,
    EXEC_ON_PATH
};

/* Records it if the library will not be loaded into `program`, so that the report can say why.
 * Returns false if it is plain that the program cannot be run. `program` may be NULL. */
bool exec_inspect(const char *program, enum exec_lookup lookup, char *const *environment);

struct exec_attempt {
    bool has_finished, has_blocked, has_suspended, has_ignored;
};

/* Ends this process's sampling, and gives the signal the state that the host believes it has. */
struct exec_attempt exec_begin(const char *program, enum exec_lookup lookup,
                               char *const *environment);

/* Takes that back. Keeps errno, and returns -1. */
int exec_failed(struct exec_attempt attempt);

#endif
