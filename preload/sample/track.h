/* One thread's place in the recording: its record and its ring, both made at its first sample.
 * Only the thread itself calls these, with the sampling signal blocked. Handler-safe. */
#ifndef STIPPLE_TRACK_H
#define STIPPLE_TRACK_H

#include "store/ring.h"
#include "unwind/walk.h"

struct track {
    struct ring ring;
    struct rec_thread *record;
    rec_offset offset;
    int tid;
    uint64_t periods;          /* sampled or lost so far */
    struct rec_sample *newest; /* while it is still in the ring */
    struct walker walker;
};

/* Starts to fetch what the next sample is likely to touch. It cannot fault. */
void track_prefetch(const struct track *track);

/* Records the stack at `context` as standing for `periods`, or counts them as lost. */
void track_add_sample(struct track *track, const mcontext_t *context, uint64_t periods,
                      rec_offset label);

void track_add_loss(struct track *track, enum rec_loss loss, uint64_t periods);

void track_update_name(struct track *track);

/* Any thread may call this one. */
void track_rename(struct track *track, const char *name);

/* Drains the ring and frees it for another thread. */
void track_close(struct track *track);

#endif
