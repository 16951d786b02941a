/* Turns a recording's counts into samples and moments. */
#ifndef STIPPLE_SAMPLES_H
#define STIPPLE_SAMPLES_H

#include "read/parser.h"

/* Both return NULL if they add no sample. */
const struct sample *samples_add_stack(struct parser *parser, struct parsed_thread *thread,
                                       struct rec_stack_key key, const rec_frame *frames,
                                       uint64_t periods);
const struct sample *samples_add_loss(struct parser *parser, struct parsed_thread *thread,
                                      unsigned kind, uint64_t periods);

/* Times are on the recording's clock. */
void samples_add_moment(struct parser *parser, const struct sample *sample, uint64_t time_ns,
                        double periods);

/* What one signal gave: a stack, with its moment. */
void samples_add_one(struct parser *parser, struct parsed_thread *thread, struct rec_stack_key key,
                     const rec_frame *frames, uint32_t periods, uint64_t time_ns);

/* The recorded end of a live or killed process lags behind its samples. */
void samples_extend_life(struct parser *parser, const struct thread *thread, uint64_t time_ns);

void samples_add_stacks(struct parser *parser, struct parsed_thread *thread,
                        const struct rec_thread *record);
void samples_add_losses(struct parser *parser, struct parsed_thread *thread,
                        const uint64_t losses[REC_COUNTER_SLOTS]);

/* These two come after the stacks of all threads. */
void samples_add_ring(struct parser *parser, const struct rec_ring *ring);
void samples_add_timeline(struct parser *parser);

#endif
