/* A plugin. Tests also build it with other names and frame sizes, which keep its layout. */
#include "code_host.h"

#ifndef NAME
#define NAME first
#define FRAME 200
#endif

static KEPT void NAME(double ms)
{
    volatile char frame[FRAME];
    for (int i = 0; i < FRAME; i++)
        frame[i] = 0;
    spin(ms + frame[0]);
}

KEPT void work(double ms)
{
    NAME(ms);
}

/* The loader looks for the name along this library's RUNPATH. */
KEPT void *open_sibling(const char *name)
{
    return dlopen(name, RTLD_NOW);
}

/* An address that follows a call. */
static KEPT void *return_address(void)
{
    return __builtin_return_address(0);
}

KEPT void *call_site(void)
{
    return return_address();
}
