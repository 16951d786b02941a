/* A layer around a connection that copies the packets of both directions to a capture. */
#ifndef STIPPLE_LIVE_TEE_H
#define STIPPLE_LIVE_TEE_H

#include "live/connection.h"

/* Takes `inner`. The file is opened at the first packet. An error in writing it fails the
 * connection, or if `ignores_errors` ends the capture with a warning. */
struct connection *tee_new(struct connection *inner, const char *path, bool ignores_errors,
                           struct listener listener);

#endif
