/* The rows of an `Address,Count` table, as the library or a spreadsheet saves it. */
#ifndef STIPPLE_SHEET_H
#define STIPPLE_SHEET_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The table starts within this many bytes. */
#define SHEET_HEAD_SIZE 4096

struct bucket {
    uint64_t address, count;
};

/* `head` is the start of a file. */
bool sheet_recognize(const char *head, size_t size);

/* Returns a new array of struct bucket, or NULL on an error. `name` is for messages. */
GArray *sheet_parse(const char *bytes, size_t size, const char *name, GError **error);

#endif
