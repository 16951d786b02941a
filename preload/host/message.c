#include "host/message.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "sys/sys.h"
#include "sys/text.h"

void message_write(const char *const *parts)
{
    static char buffer[PIPE_BUF];
    struct text line = text_to_file(STDERR_FILENO, buffer, sizeof buffer);
    uint64_t mask = sys_mask_signals(SIG_BLOCK, ALL_SIGNALS);
    text_add(&line, "stipple: ");
    for (; *parts; parts++)
        text_add_printable(&line, *parts, 1024);
    text_add(&line, "\n");
    text_flush(&line);
    if (line.error == EPIPE || line.error == EFBIG)
        sys_discard_signal(SIGNAL_BIT(line.error == EPIPE ? SIGPIPE : SIGXFSZ));
    sys_mask_signals(SIG_SETMASK, mask);
}

const char *message_for_errno(int error)
{
    const char *description = strerrordesc_np(error); /* unlike strerror, it loads no locale */
    return description ? description : "unknown error";
}
