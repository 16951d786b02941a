/* A forked child goes on in its parent's recording, as a new process: it may have lost the right
 * to create a file of its own. */
#ifndef STIPPLE_FORK_H
#define STIPPLE_FORK_H

#include <stdbool.h>

/* Has fork call the two below. */
void fork_init(void);

void fork_prepare(void);
void fork_in_child(void);

/* Whether a clone with these flags makes a process as fork does. */
bool fork_is_like(unsigned long flags);

/* Whether the system call is such a clone; and that call, made as libc's `syscall` would. */
bool fork_is_call(long number, long first, long second);
long fork_by_call(long number, long a, long b, long c, long d, long e);

/* libc's daemon, which ends the parent unseen. */
int fork_daemon(int keeps_folder, int keeps_streams);

#endif
