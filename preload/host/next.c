#include "host/next.h"

#include <dlfcn.h>

#define NAME(name) #name,
#define PLUS_ONE(name) +1 /* NOLINT(bugprone-macro-parentheses): a term of a sum */

static const char names[][20] = {NEXT_EARLY(NAME) NEXT_LATE(NAME)};
static void *functions[NEXT_COUNT];

void *next_find(enum next_function function)
{
    if (!LOAD(functions[function]))
        STORE(functions[function], dlsym(RTLD_NEXT, names[function]));
    return LOAD(functions[function]);
}

void next_find_early(void)
{
    for (enum next_function function = 0; function < NEXT_EARLY(PLUS_ONE); function++)
        next_find(function);
}
