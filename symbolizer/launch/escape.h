/* Recognises a command that the loader will not put the library into. */
#ifndef STIPPLE_ESCAPE_H
#define STIPPLE_ESCAPE_H

#include "preload/format.h"

/* Looks `program` up as execvp does, and follows #! lines. If it ends at a static or setuid file,
 * sets `reason` and returns that file's path; else returns NULL. */
char *escape_find(const char *program, enum rec_escape_reason *reason);

#endif
