#include "model/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "model/escape.h"

#define WIPE_LINE "\r\033[K"

enum {
    QUIET_US = 300 * 1000,
    REDRAW_US = 50 * 1000,
    SUBJECT_WIDTH = 40
};

static gint64 next_draw_us;
static bool is_shown;

void progress_show(const char *verb, const char *subject, guint done, guint total)
{
    gint64 now = g_get_monotonic_time();
    if (!next_draw_us)
        next_draw_us = now + QUIET_US;
    if (now < next_draw_us || tcgetpgrp(STDERR_FILENO) != getpgrp())
        return;
    next_draw_us = now + REDRAW_US;
    g_autofree char *text = escape_text(subject);
    if (g_utf8_strlen(text, -1) > SUBJECT_WIDTH)
        *g_utf8_offset_to_pointer(text, SUBJECT_WIDTH) = '\0';
    fprintf(stderr, WIPE_LINE "%s %s (%u of %u)", verb, text, done + 1, total);
    is_shown = true;
}

void progress_end(void)
{
    if (is_shown)
        fputs(WIPE_LINE, stderr);
    is_shown = false;
}
