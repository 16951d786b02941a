/* Turns a recording's counts into the samples and moments of the reading's period. */
#ifndef STIPPLE_READ_RECENT_H
#define STIPPLE_READ_RECENT_H

#include "read/parser.h"

/* Comes after all threads were entered, and stands in for their stacks, losses and rings. */
void recent_add_samples(struct parser *parser, const struct input_file *input);

#endif
