/* Turns a recording's counts into samples and moments. */
#ifndef STIPPLE_SAMPLES_H
#define STIPPLE_SAMPLES_H

#include "read/parser.h"

void samples_add_stacks(struct parser *parser, struct parsed_thread *thread,
                        const struct rec_thread *record);
void samples_add_losses(struct parser *parser, struct parsed_thread *thread,
                        const uint64_t losses[REC_COUNTER_SLOTS]);

/* These two come after the stacks of all threads. */
void samples_add_ring(struct parser *parser, const struct rec_ring *ring);
void samples_add_timeline(struct parser *parser);

#endif
