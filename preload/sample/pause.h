/* Whether samples are wanted at present. The clocks run on regardless, so that paused time is
 * counted, and so that nobody has to wake the host to resume. Handler-safe. */
#ifndef STIPPLE_PAUSE_H
#define STIPPLE_PAUSE_H

#include <stdbool.h>

/* Pauses or resumes all threads of the calling process, and the children that it forks later.
 * Resuming also lifts STIPPLE_PAUSED, but not `stipple pause`, a delay or a duration.
 * As for any use of the recording outside the handler, ask session_is_ours first. */
void pause_set(bool is_paused);

/* No system call. */
bool pause_is_on(void);

#endif
