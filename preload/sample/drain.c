#include "sample/drain.h"

#include "sample/session.h"
#include "store/recent.h"
#include "store/stacks.h"
#include "store/timeline.h"

static void move_sample(struct ring *ring, rec_offset owner, struct rec_thread *thread,
                        const struct rec_sample *sample, uint32_t size)
{
    struct rec_stack_key key = size > sizeof *sample ? sample->key : (struct rec_stack_key){0};
    if (key.depth == 0 || size != sizeof *sample + key.depth * sizeof(rec_frame)) {
        ring_consume(ring, size);
        return;
    }
    struct rec_moment moment = {.time_ns = sample->time_ns, .periods = sample->periods};
    struct rec_stack *stack =
        stacks_intern(&session.arena, thread, key, sample->frames, &moment.stack);
    struct rec_recent entry = {.periods = moment.periods,
                               .time_ns = moment.time_ns,
                               .before = stack ? stack->periods
                                               : LOAD(thread->losses[REC_LOSS_RECORDING_FULL]),
                               .thread = owner,
                               .counted_in = stack ? moment.stack : REC_LOSS_RECORDING_FULL};
    if (!stack || stack->key.depth != key.depth)
        entry.key = key;
    recent_add(&session.arena, entry, sample->frames);

    /* In this order, a kill in between loses the sample rather than counting it twice. */
    ring_consume(ring, size);
    STORE(thread->samples, thread->samples + 1);
    if (stack) {
        STORE(stack->periods, stack->periods + moment.periods);
        timeline_add(&session.arena, moment);
    } else {
        FETCH_ADD(thread->losses[REC_LOSS_RECORDING_FULL], moment.periods);
    }
}

bool drain_ring(struct ring *ring)
{
    if (!ring_try_begin_drain(ring))
        return false;
    rec_offset owner = LOAD(ring->record->owner);
    struct rec_thread *thread = ARENA_AT(&session.arena, struct rec_thread, owner);
    const struct rec_sample *sample;
    uint32_t size;
    for (uint64_t moved = 0; thread && moved < ring->capacity && (sample = ring_peek(ring, &size));
         moved += size)
        move_sample(ring, owner, thread, sample, size);
    ring_end_drain(ring);
    return true;
}

void drain_process(void)
{
    struct arena *arena = &session.arena;
    struct ring ring;
    uint64_t steps = 0;
    for (rec_offset at = LOAD(arena->header->rings);
         ring_load(&ring, arena, at, session.ring_capacity) && arena_may_follow(arena, &steps);
         at = ring.record->next)
        if (session_has_thread(LOAD(ring.record->owner)))
            drain_ring(&ring);
}
