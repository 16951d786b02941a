/* What the hosts for unusual code share. */
#ifndef STIPPLE_CODE_HOST_H
#define STIPPLE_CODE_HOST_H

#include <dlfcn.h>
#include <string.h>

#include "host.h"

/* Repeats a statement for this much CPU time, reading the clock after each `batch`. */
#define REPEAT_FOR(ms, batch)                                                   \
    for (double deadline = thread_cpu_ms() + (ms); thread_cpu_ms() < deadline;) \
        for (int turn = 0; turn < (batch); turn++)

/* Calls the function if the first argument names it. */
#define MODE(function)                                 \
    if (argc > 1 && strcmp(argv[1], #function) == 0) { \
        function();                                    \
        return 0;                                      \
    }

typedef void plugin_function(double ms);

INLINED plugin_function *find_in(void *library, const char *name)
{
    CHECK(library);
    void *function = dlsym(library, name);
    CHECK(function);
    return (plugin_function *)function;
}

#endif
