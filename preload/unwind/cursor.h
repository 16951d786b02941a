/* Reads DWARF's encodings from a bounded range of bytes. Past its end, all reads give 0 and the
 * cursor is marked as failed, so a parser need only check once. Handler-safe. */
#ifndef STIPPLE_CURSOR_H
#define STIPPLE_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
    const uint8_t *at, *end;
    bool has_failed;
};

static inline bool cursor_skip(struct cursor *cursor, uint64_t size)
{
    bool fits = size <= (uint64_t)(cursor->end - cursor->at);
    cursor->at = fits ? cursor->at + size : cursor->end;
    cursor->has_failed |= !fits;
    return fits;
}

/* Splits off the next `size` bytes. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    const uint8_t *start = cursor->at;
    cursor_skip(cursor, size);
    return (struct cursor){start, cursor->at, cursor->has_failed};
}

/* `size` is a constant from 1 to 8. */
static inline __attribute__((always_inline)) uint64_t cursor_unsigned(struct cursor *cursor,
                                                                      size_t size)
{
    uint64_t value = 0;
    if (cursor_skip(cursor, size))
        __builtin_memcpy(&value, cursor->at - size, size);
    return value;
}

static inline __attribute__((always_inline)) int64_t cursor_signed(struct cursor *cursor,
                                                                   size_t size)
{
    unsigned spare = 64 - 8 * (unsigned)size;
    return (int64_t)(cursor_unsigned(cursor, size) << spare) >> spare;
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
    return (uint8_t)cursor_unsigned(cursor, 1);
}

static inline uint64_t cursor_leb(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while ((byte & 0x80) && shift < 64);
    if (is_signed && (byte & 0x40) && shift < 64)
        value |= UINT64_MAX << shift;
    return value;
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
    return cursor_leb(cursor, false);
}

/* In two's complement: DWARF's arithmetic wraps. */
static inline uint64_t cursor_sleb(struct cursor *cursor)
{
    return cursor_leb(cursor, true);
}

#endif
