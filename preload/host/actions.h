/* Signal handlers. Ours stays installed whatever the host does. The host's action for that signal
 * is kept aside, reads back as it was set, and gets every such signal that no clock of ours sent.
 * Async-signal-safe. */
#ifndef STIPPLE_ACTIONS_H
#define STIPPLE_ACTIONS_H

#include <signal.h>
#include <stdbool.h>

bool actions_install(void);

/* Whether `signal` is the one whose action is kept aside. */
bool actions_is_ours(int signal);
bool actions_host_has_handler(void);

/* sigaction, as the host is to see it. */
int actions_change(int signal, const struct sigaction *wanted, struct sigaction *before);

/* The host's own handler, given the one that the kernel has for `signal`. */
sighandler_t actions_unwrap(int signal, sighandler_t handler);

/* Really ignores the signal if the host does, so that a new program inherits that.
 * If this returns true and the exec fails, call actions_reinstall. */
bool actions_bequeath(void);
void actions_reinstall(void);

#endif
