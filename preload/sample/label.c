#include "sample/label.h"

#include <string.h>

#include "sample/session.h"

#define CUT_MARK "..."
#define SLOT_COUNT (2 * STIPPLE_LABELS_MAX)

/* An open hash table of this process's labels. A forked child carries on with a copy. */
static rec_offset slots[SLOT_COUNT];
static unsigned slots_taken;

static void mark_as_cut(char *copy)
{
    size_t end = STIPPLE_LABEL_MAX + 1 - sizeof CUT_MARK;
    for (int step = 0; step < 3 && (copy[end] & 0xc0) == 0x80; step++) /* within a character */
        end--;
    memcpy(copy + end, CUT_MARK, sizeof CUT_MARK);
}

void label_set(struct label *label, const char *text)
{
    if (!text || !*text) {
        STORE(label->text, NULL);
        return;
    }
    char *copy = label->copies[label->text == label->copies[0]];
    size_t length = 0;
    while (length < STIPPLE_LABEL_MAX && (copy[length] = text[length]))
        length++;
    if (length == STIPPLE_LABEL_MAX && text[length])
        mark_as_cut(copy);
    STORE(label->text, copy);
}

static bool holds(rec_offset offset, const char *text, size_t length)
{
    const struct rec_bytes *bytes = arena_at(&session.arena, offset, sizeof *bytes + length);
    return bytes && bytes->size == length && memcmp(bytes->data, text, length) == 0;
}

static bool take_slot(void)
{
    unsigned taken = LOAD(slots_taken);
    while (taken < STIPPLE_LABELS_MAX)
        if (COMPARE_AND_SWAP(slots_taken, taken, taken + 1))
            return true;
    return false;
}

/* Returns 0 if there is no room. */
static rec_offset add(const char *text, size_t length)
{
    rec_offset offset;
    struct rec_bytes *bytes =
        take_slot()
            ? arena_allocate(&session.arena, sizeof *bytes + length + 1, ARENA_DETAIL, &offset)
            : NULL;
    if (!bytes)
        return 0;
    memcpy(bytes->data, text, length);
    STORE(bytes->size, (uint32_t)length);
    return offset;
}

HOT rec_offset label_record(const struct label *label)
{
    const char *text = LOAD(label->text);
    if (!text)
        return 0;
    uint64_t hash = 0;
    size_t length = 0;
    while (text[length])
        hash = hash_add(hash, (unsigned char)text[length++]);
    rec_offset fresh = 0;
    for (uint64_t slot = hash >> 32;; slot++) { /* half of the slots stay empty */
        rec_offset found = LOAD(slots[slot % SLOT_COUNT]);
        if (!found && !fresh && !(fresh = add(text, length)))
            break;
        if (!found && COMPARE_AND_SWAP(slots[slot % SLOT_COUNT], found, fresh))
            return fresh;
        if (holds(found, text, length))
            return found;
    }
    session_count(REC_MISHAP_LABEL_UNRECORDED);
    return REC_LABEL_UNRECORDED;
}
