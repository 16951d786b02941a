/* A machine instruction of a profiled file. */
#ifndef STIPPLE_INSTRUCTION_H
#define STIPPLE_INSTRUCTION_H

#include "model/profile.h"

struct instruction {
    const struct location *location;
    const struct location *target; /* of a direct call or jump out of its part; else NULL */
    const char *text;
    const char *part; /* the name of the symbol that it begins; else NULL */
    guint size;
};

#endif
