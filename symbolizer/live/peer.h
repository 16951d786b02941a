/* A connection to a command's stdin and stdout. It is never ARRIVAL_CLOSED: the command's end,
 * or its silence, is an error that says what is known of the cause. */
#ifndef STIPPLE_LIVE_PEER_H
#define STIPPLE_LIVE_PEER_H

#include "live/connection.h"

#define PEER_NAME "the peer"

/* The first packet is due within `timeout_us`, and each later one within `interval_us` more.
 * Until the first, the command may use the terminal. `listener` hears the lines of its stderr. */
struct connection *peer_open(char *const *command, gint64 timeout_us, gint64 interval_us,
                             struct listener listener, GError **error);

#endif
