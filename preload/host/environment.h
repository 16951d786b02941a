/* What descendants inherit: STIPPLE_OUT and LD_PRELOAD with absolute paths, and STIPPLE_RUN. */
#ifndef STIPPLE_ENVIRONMENT_H
#define STIPPLE_ENVIRONMENT_H

#include <stdbool.h>
#include <stdint.h>

/* What STIPPLE_RUN says: "START", "START:FIRST_PID" or "warned". */
struct lineage {
    uint64_t run;
    bool is_first;
    bool is_warned; /* an ancestor has already said why it runs unprofiled */
};

struct lineage environment_read_lineage(char *const *environment);

/* Each decides what to export. That has to wait until libc has an environment. */
void environment_plan_run(char *const *environment, struct lineage lineage, const char *folder);
void environment_plan_warned(char *const *environment);

/* Carries out the plan. Uses no setenv, which allocates, and which bash replaces.
 * `original` is the array that the kernel laid out. */
void environment_export(char **original);

/* Whether a program started with `environment` would load the library. */
bool environment_preloads_us(char *const *environment);

#endif
