#include "sample/track.h"

#include <errno.h>
#include <sys/prctl.h>

#include "sample/drain.h"
#include "sample/session.h"
#include "store/recent.h"

void track_update_name(struct track *track)
{
    if (track->record)
        SYS(prctl, PR_GET_NAME, track->record->name);
}

void track_rename(struct track *track, const char *name)
{
    struct rec_thread *record = LOAD(track->record);
    for (size_t i = 0; record && i < sizeof record->name; i++)
        if ((record->name[i] = *name))
            name++;
}

static bool add_record(struct track *track)
{
    struct rec_thread *record =
        arena_allocate(&session.arena, sizeof *record, ARENA_ESSENTIAL, &track->offset);
    if (!record)
        return false;
    record->process = session.process_offset;
    record->tid = track->tid;
    track->record = record;
    track_update_name(track);
    arena_publish(&session.process->threads, &record->next, track->offset);
    return true;
}

/* Only the pid of a child or a sibling is sure to mean the same in our pid namespace. */
static bool has_died(rec_offset owner)
{
    const struct rec_thread *thread = ARENA_AT(&session.arena, struct rec_thread, owner);
    if (!thread || thread->process == session.process_offset)
        return false;
    const struct rec_process *process =
        ARENA_AT(&session.arena, struct rec_process, thread->process);
    if (!process || process->parent_pid <= 0)
        return false;
    bool is_near =
        process->parent_pid == session.pid || process->parent_pid == session.process->parent_pid;
    return is_near && SYS(kill, process->pid, 0) == -ESRCH;
}

static bool take_over(struct ring *ring, rec_offset heir)
{
    rec_offset owner = LOAD(ring->record->owner);
    if (owner == 0)
        return ring_acquire(ring, 0, heir);
    return has_died(owner) && drain_ring(ring) && ring_acquire(ring, owner, heir);
}

static bool find_ring(struct track *track)
{
    struct arena *arena = &session.arena;
    struct ring ring;
    uint64_t steps = 0;
    rec_offset first = LOAD(arena->header->rings), busy = LOAD(session.busy_rings);
    bool are_all_ours = true;
    for (rec_offset at = first; at != busy && ring_load(&ring, arena, at, session.ring_capacity) &&
                                arena_may_follow(arena, &steps);
         at = ring.record->next) {
        if (take_over(&ring, track->offset)) {
            track->ring = ring;
            return true;
        }
        are_all_ours = are_all_ours && session_has_thread(LOAD(ring.record->owner));
    }
    if (are_all_ours)
        COMPARE_AND_SWAP(session.busy_rings, busy, first);
    return ring_create(&track->ring, arena, session.ring_capacity, track->offset);
}

void track_add_loss(struct track *track, enum rec_loss loss, uint64_t periods)
{
    track->periods += periods;
    bool has_record = track->record || add_record(track);
    uint64_t *counter = &(has_record ? track->record->losses : session.arena.header->losses)[loss];
    struct rec_recent entry = {.periods = (uint32_t)periods,
                               .time_ns = sys_clock_ns(CLOCK_MONOTONIC),
                               .before = LOAD(*counter),
                               .thread = has_record ? track->offset : 0,
                               .counted_in = loss};
    recent_add(&session.arena, entry, NULL);
    FETCH_ADD(*counter, periods);
}

static uint32_t sample_size(unsigned depth)
{
    return (uint32_t)(sizeof(struct rec_sample) + depth * sizeof(rec_frame));
}

HOT void track_prefetch(const struct track *track)
{
    __builtin_prefetch(session.arena.newest);
    __builtin_prefetch(&session.arena.header->request);
    __builtin_prefetch(&session.arena.header->begin_ns);
    __builtin_prefetch(&session.process->request);
    __builtin_prefetch(track->ring.record);
    __builtin_prefetch(track->newest);
    walk_prefetch(&track->walker);
}

HOT void track_add_sample(struct track *track, const mcontext_t *context, uint64_t periods,
                          rec_offset label)
{
    struct ring *ring = &track->ring;
    if (!ring->record && !((track->record || add_record(track)) && find_ring(track))) {
        track_add_loss(track, REC_LOSS_RECORDING_FULL, periods);
        return;
    }
    struct rec_sample *sample = ring_reserve(ring, sample_size(session.max_depth));
    if (sample) {
        sample->periods = (uint32_t)periods;
        sample->time_ns = sys_clock_ns(CLOCK_MONOTONIC);
        struct rec_stack_key key =
            walk_stack(context, &track->walker, sample->frames, session.max_depth);
        key.label = label;
        sample->key = key;
        ring_commit(ring, sample_size(key.depth));
        track->periods += periods;
        track->newest = sample;
    } else {
        track_add_loss(track, REC_LOSS_RING_FULL, periods);
    }
    if (ring_fill(ring) > ring->capacity / 2) {
        track->newest = NULL;
        drain_ring(ring);
    }
}

void track_close(struct track *track)
{
    track_update_name(track);
    if (track->ring.record && drain_ring(&track->ring)) {
        ring_release(&track->ring);
        STORE(session.busy_rings, 0);
    }
    track->ring.record = NULL;
}
