/* A machine instruction of a profiled file. */
#ifndef STIPPLE_INSTRUCTION_H
#define STIPPLE_INSTRUCTION_H

#include "model/profile.h"

enum flow {
    FLOW_ON,      /* to the next instruction, be it after a call */
    FLOW_JUMP,    /* perhaps elsewhere; also a return */
    FLOW_PADDING, /* it does nothing */
};

struct instruction {
    const struct location *location;
    const struct location *target; /* of a direct call or jump out of its part; else NULL */
    const char *text;
    const char *part; /* the name of the symbol that it begins; else NULL */
    guint size;
    enum flow flow;
    uint64_t destination; /* of a direct call or jump; else 0 */
};

#endif
