/* Room for the paths and variables that the constructor builds. They lie end to end, as a buffer
 * of PATH_MAX for each would cost every process a page fault for each. */
#ifndef STIPPLE_POOL_H
#define STIPPLE_POOL_H

#include <limits.h>

/* Returns PATH_MAX bytes that hold an empty string. The string of the call before stays valid for
 * good, but may grow no more. For the constructor only, a few times and never in a loop. */
char *pool_add_string(void);

#endif
