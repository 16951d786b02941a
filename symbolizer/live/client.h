/* The viewer's end of the live protocol: it starts a command that speaks it, and keeps what came.
 */
#ifndef STIPPLE_LIVE_CLIENT_H
#define STIPPLE_LIVE_CLIENT_H

#include "model/profile.h"

struct client_options {
    char *const *command;     /* its stdin and stdout are the connection */
    const char *capture_path; /* or NULL */
    bool ignores_capture_errors;
    uint64_t interval_ns; /* between updates */
    uint64_t memory_ns;   /* the longest span that client_recent will be asked for */
    uint64_t timeout_ns;  /* of silence, after which the peer is given up */
    /* Hears what the peer prints on stderr, and warnings. The text is untrusted. */
    void (*on_warning)(const char *text, void *context);
    void *context;
};

/* The profiled programs, as of the latest update. */
struct counters {
    uint64_t time_ns; /* since 1970, on their machine */
    guint running_processes;
    bool is_paused;
};

enum client_event {
    CLIENT_NOTHING, /* yet */
    CLIENT_UPDATE,
    CLIENT_ENDED, /* the programs have ended, and their last update has come */
    CLIENT_FAILED /* only this one sets an error */
};

struct client *client_open(const struct client_options *options, GError **error);
void client_close(struct client *client);

/* Waits for an update for up to `wait_ms`, or until `other_fd`, unless it is -1, can be read. */
enum client_event client_receive(struct client *client, int wait_ms, int other_fd, GError **error);

const struct counters *client_counters(const struct client *client);

/* A new, named profile of about the last `*span_ns`, which is set to the span that it covers. */
struct profile *client_recent(struct client *client, uint64_t *span_ns, GError **error);

/* Asks the peer to pause or resume sampling. A later update's counters confirm it. */
bool client_set_paused(struct client *client, bool is_paused, GError **error);

#endif
