#include <stdio.h>

#include "sample/label.h"
#include "sample/session.h"
#include "support.h"

static rec_offset record_number(int number)
{
    char text[32];
    struct label label = {0};
    snprintf(text, sizeof text, "request %d", number);
    label_set(&label, text);
    rec_offset offset = label_record(&label);
    if (offset != REC_LABEL_UNRECORDED)
        assert_string_equal(ARENA_AT(&session.arena, struct rec_bytes, offset)->data, text);
    return offset;
}

static void labels_are_stored_once_and_up_to_their_limit(UNUSED void **state)
{
    session.arena = new_arena(MIB);
    for (int i = 0; i < STIPPLE_LABELS_MAX; i++)
        assert_int_not_equal(record_number(i), REC_LABEL_UNRECORDED);
    uint64_t used = session.arena.header->used, refused = 0;
    for (int round = 0; round < 20000; round++) {
        int number = (int)random_below(UINT64_C(2) * STIPPLE_LABELS_MAX);
        refused += number >= STIPPLE_LABELS_MAX;
        assert_int_equal(record_number(number) == REC_LABEL_UNRECORDED,
                         number >= STIPPLE_LABELS_MAX);
    }
    assert_int_equal(session.arena.header->used, used);
    assert_int_equal(session.arena.header->mishaps[REC_MISHAP_LABEL_UNRECORDED], refused);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_are_stored_once_and_up_to_their_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
