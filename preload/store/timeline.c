#include "store/timeline.h"

/* The chunks double in size, so a short run pays for few slots. */
static unsigned chunk_of(uint64_t slot)
{
    return 63 - (unsigned)__builtin_clzll(slot / REC_TIMELINE_CHUNK_SLOTS(0) + 1);
}

/* Returns NULL for a slot that the reservoir does not have. */
static struct rec_moment *moment_in(struct arena *arena, uint64_t slot, bool may_grow)
{
    unsigned chunk = chunk_of(slot);
    if (chunk >= REC_TIMELINE_CHUNKS)
        return NULL;
    size_t size = REC_TIMELINE_CHUNK_SLOTS(chunk) * sizeof(struct rec_moment);
    rec_offset *link = &arena->header->timeline.chunks[chunk], offset = LOAD(*link), fresh;
    if (!offset && may_grow && size <= arena->capacity / 16 &&
        arena_allocate(arena, size, ARENA_DETAIL, &fresh) && COMPARE_AND_SWAP(*link, offset, fresh))
        offset = fresh;
    struct rec_moment *moments = arena_at(arena, offset, size);
    uint64_t first = REC_TIMELINE_CHUNK_SLOTS(chunk) - REC_TIMELINE_CHUNK_SLOTS(0);
    return moments ? moments + (slot - first) : NULL;
}

void timeline_add(struct arena *arena, struct rec_moment moment)
{
    uint64_t number = FETCH_ADD(arena->header->timeline.offered, 1);
    struct rec_moment *place = moment_in(arena, number, true);
    if (!place) {
        /* Reservoir sampling: the Nth sample replaces slot rand(N), if there is such a slot. */
        uint64_t random = hash_add(hash_add(hash_add(0, number), moment.time_ns), number);
        place = moment_in(arena, (uint64_t)((__uint128_t)random * (number + 1) >> 64), false);
    }
    if (place) {
        STORE(place->stack, 0);
        STORE(place->time_ns, moment.time_ns);
        STORE(place->periods, moment.periods);
        STORE(place->stack, moment.stack);
    }
}
