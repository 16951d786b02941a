/* A command in a process group of its own, so that all that it starts can be ended with it. */
#ifndef STIPPLE_LIVE_JOB_H
#define STIPPLE_LIVE_JOB_H

#include <glib.h>
#include <stdbool.h>
#include <termios.h>

struct peer_job {
    GPid pid;
    int in, out, errors; /* our ends of its stdin, stdout and stderr */
    int terminal;        /* while the job has it; else -1 */
    struct termios modes;
};

bool job_start(struct peer_job *job, char *const *command, GError **error);

/* Lends the job our terminal, if it has stopped for want of that: ssh asks for a password so. */
void job_offer_terminal(struct peer_job *job);
void job_reclaim_terminal(struct peer_job *job);

/* Waits a moment for the job to end, and returns new words for how it did, or NULL. */
char *job_await(const struct peer_job *job);

void job_end(struct peer_job *job);

#endif
