#include "host/next.h"

#include <dlfcn.h>

#define NAME(name) #name,

static const char names[][20] = {NEXT_FUNCTIONS(NAME)};
static void *functions[NEXT_COUNT];

/* For a function whose first version behaves differently, the one that programs link to. */
static const char *current_version(enum next_function function)
{
#if defined(__x86_64__)
    if (function == NEXT_timer_create)
        return "GLIBC_2.3.3";
    if (function == NEXT_lio_listio)
        return "GLIBC_2.4";
    if (function == NEXT_posix_spawn || function == NEXT_posix_spawnp)
        return "GLIBC_2.15";
#endif
    (void)function;
    return NULL;
}

static void *look_up(enum next_function function)
{
    const char *name = names[function], *version = current_version(function);
    void *found = dlsym(RTLD_NEXT, name);
    /* Before glibc 2.36, RTLD_NEXT finds the first version. */
    if (version && found == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5"))
        return dlvsym(RTLD_NEXT, name, version);
    return found;
}

void *next_find(enum next_function function)
{
    if (!LOAD(functions[function]))
        STORE(functions[function], look_up(function));
    return LOAD(functions[function]);
}

void next_find_early(void)
{
    for (enum next_function function = 0; function < NEXT_COUNT; function++)
        next_find(function);
}
