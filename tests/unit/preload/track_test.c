#include <ucontext.h>

#include "sample/session.h"
#include "sample/track.h"
#include "support.h"

#define TRACKS 40

static struct track tracks[TRACKS];

static int begin_session(UNUSED void **state)
{
    session = (struct session){.arena = new_arena(64 * MIB),
                               .max_depth = 1,
                               .ring_capacity = ring_capacity_for(sizeof(struct rec_sample) + 8)};
    memset(tracks, 0, sizeof tracks);
    return !session_add_process(false);
}

static void begin_track(struct track *track)
{
    *track = (struct track){0};
    track_add_sample(track, &(mcontext_t){0}, 1, 0);
    assert_non_null(track->ring.record);
    assert_int_equal(track->ring.record->owner, track->offset);
}

static unsigned count_rings(void)
{
    unsigned count = 0;
    for (rec_offset at = session.arena.header->rings; at; count++)
        at = ARENA_AT(&session.arena, struct rec_ring, at)->next;
    return count;
}

static void there_are_as_many_rings_as_threads_ever_lived_at_once(UNUSED void **state)
{
    unsigned living = 0, most = 0;
    for (int round = 0; round < 2000; round++) {
        struct track *track = &tracks[random_below(TRACKS)];
        if (track->ring.record) {
            track_close(track);
            living--;
        } else {
            begin_track(track);
            most += ++living > most;
        }
        assert_int_equal(count_rings(), most);
    }
}

/* The parent's release is made without track_close, which would tell the child's session. */
static void a_child_takes_the_rings_that_its_parent_frees(UNUSED void **state)
{
    for (int i = 0; i < 3; i++)
        begin_track(&tracks[i]);
    assert_true(session_add_process(true));
    begin_track(&tracks[3]);
    ring_release(&tracks[0].ring);
    begin_track(&tracks[4]);
    assert_ptr_equal(tracks[4].ring.record, tracks[0].ring.record);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(there_are_as_many_rings_as_threads_ever_lived_at_once,
                               begin_session),
        cmocka_unit_test_setup(a_child_takes_the_rings_that_its_parent_frees, begin_session),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
