/* One thread's samples, on their way from the signal handler to its stack table.
 * One producer (the owner's handler) and one consumer (whoever holds `draining`).
 * Handler-safe. */
#ifndef STIPPLE_RING_H
#define STIPPLE_RING_H

#include "store/arena.h"

/* All state lives in the recording. This handle keeps a capacity that was checked once. */
struct ring {
    struct rec_ring *record;
    uint32_t capacity;
};

/* The capacity that makes a ring a whole number of pages, and leaves room for an entry of
 * `largest_entry` bytes whenever it is at most half full. */
uint32_t ring_capacity_for(size_t largest_entry);

/* Adds an empty ring, owned by `owner`, to the recording. False if the arena is full. */
bool ring_create(struct ring *ring, struct arena *arena, uint32_t capacity, rec_offset owner);

/* Takes up the ring at `offset` as it was left. False if there is none of this capacity. */
bool ring_load(struct ring *ring, struct arena *arena, rec_offset offset, uint32_t capacity);

/* Makes `owner` the producer, if the ring still belongs to `former` (0: to nobody). */
bool ring_acquire(struct ring *ring, rec_offset former, rec_offset owner);

/* Frees a drained ring for reuse. */
void ring_release(struct ring *ring);

/* Bytes committed and not yet consumed. */
uint64_t ring_fill(const struct ring *ring);

/* Returns `size` contiguous, aligned bytes, or NULL if the ring is too full.
 * The consumer sees nothing of them until ring_commit. */
void *ring_reserve(struct ring *ring, uint32_t size);

/* Publishes the first `size` bytes of the reservation, a multiple of REC_ALIGN. The entry's first
 * four bytes are the ring's, and get that size. */
void ring_commit(struct ring *ring, uint32_t size);

/* Makes the caller the consumer, unless there is one. Never waits. */
bool ring_try_begin_drain(struct ring *ring);
void ring_end_drain(struct ring *ring);

/* Returns the oldest entry and its size, or NULL if there is none. Damage empties the ring. */
const void *ring_peek(struct ring *ring, uint32_t *size);

/* Gives the entry that ring_peek returned back to the producer. */
void ring_consume(struct ring *ring, uint32_t size);

#endif
