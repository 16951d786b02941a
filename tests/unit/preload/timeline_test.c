#include "store/timeline.h"

#include "support.h"

#define PARTS 10

/* Offers `count` moments, and counts those that are kept in each tenth of the run. */
static unsigned offer(struct arena *arena, uint32_t count, unsigned kept[PARTS])
{
    for (uint32_t i = 0; i < count; i++)
        timeline_add(arena, (struct rec_moment){i * NS_PER_MS, i, i + 1});
    assert_int_equal(arena->header->timeline.offered, count);

    unsigned total = 0;
    for (unsigned chunk = 0; chunk < REC_TIMELINE_CHUNKS; chunk++) {
        size_t slots = REC_TIMELINE_CHUNK_SLOTS(chunk);
        const struct rec_moment *moments =
            arena_at(arena, arena->header->timeline.chunks[chunk], slots * sizeof *moments);
        for (size_t i = 0; moments && i < slots && moments[i].stack; i++, total++) {
            assert_int_equal(moments[i].time_ns, moments[i].periods * NS_PER_MS);
            assert_int_equal(moments[i].stack, moments[i].periods + 1);
            kept[(uint64_t)moments[i].periods * PARTS / count]++;
        }
    }
    return total;
}

static void keeps_all_of_a_short_run(void **state UNUSED)
{
    struct arena arena = new_arena(16 * MIB);
    unsigned kept[PARTS] = {0};
    offer(&arena, 5000, kept);
    for (size_t i = 0; i < PARTS; i++)
        assert_int_equal(kept[i], 5000 / PARTS);
}

static void keeps_a_bounded_uniform_choice_of_a_long_run(void **state UNUSED)
{
    const struct {
        uint64_t capacity;
        unsigned slots, five_sigma;
    } cases[] = {{MIB, 8176, 136}, {256 * MIB, 262128, 768}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct arena arena = new_arena(cases[i].capacity);
        unsigned kept[PARTS] = {0}, mean = cases[i].slots / PARTS;
        assert_int_equal(offer(&arena, 1000000, kept), cases[i].slots);
        for (size_t part = 0; part < PARTS; part++)
            assert_in_range(kept[part], mean - cases[i].five_sigma, mean + cases[i].five_sigma);
        assert_int_equal(arena.header->full, REC_FULL_NOT);
    }
}

static void keeps_nothing_in_a_full_arena(void **state UNUSED)
{
    struct arena arena = new_arena(64 * KIB);
    arena_allocate(&arena, 60 * KIB, ARENA_ESSENTIAL, &(rec_offset){0});
    assert_int_equal(offer(&arena, 1000, (unsigned[PARTS]){0}), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_all_of_a_short_run),
        cmocka_unit_test(keeps_a_bounded_uniform_choice_of_a_long_run),
        cmocka_unit_test(keeps_nothing_in_a_full_arena),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
