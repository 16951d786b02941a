/* Enters the test program itself into a recording, as the library's constructor would. */
#ifndef STIPPLE_TEST_PROGRAM_H
#define STIPPLE_TEST_PROGRAM_H

#include <link.h>
#include <sys/auxv.h>

#include "store/modules.h"
#include "support.h"

static struct arena arena;

static int start_modules(void **state UNUSED)
{
    arena = new_arena(MIB);
    struct image program = {(const void *)getauxval(AT_PHDR), getauxval(AT_PHNUM),
                            _r_debug.r_map->l_addr};
    modules_init(&arena, program, "/bin/program", (const void *)getauxval(AT_SYSINFO_EHDR));
    return 0;
}

#endif
