/* A connection over two descriptors, which it leaves open. */
#ifndef STIPPLE_LIVE_STREAM_H
#define STIPPLE_LIVE_STREAM_H

#include "live/connection.h"

struct stream {
    struct connection connection;
    int in, out;
    const char *name;  /* of the peer, for messages */
    gint64 timeout_us; /* of a write that gets nowhere */
    gint64 heard_us;   /* when a packet, or a fair part of one, last came */
    int wake_fd;       /* input on it ends a wait too; or -1 */
    int write_error;   /* the first errno, or 0 */
    bool is_unheard;   /* the peer has closed its input */
    GByteArray *buffer;
    size_t start, unfinished; /* of the next packet in `buffer`; the bytes since `heard_us` */
};

void stream_init(struct stream *stream, int in, int out, const char *name, gint64 timeout_us);

/* Writes to any descriptor, and raises no signal. Returns 0 or an errno, which may be ETIMEDOUT. */
int stream_write(int fd, const struct packet *packet, gint64 timeout_us);

#endif
