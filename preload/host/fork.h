/* A forked child goes on in its parent's recording, as a new process: it may have lost the right
 * to create a file of its own. */
#ifndef STIPPLE_FORK_H
#define STIPPLE_FORK_H

/* Has fork call the two below. */
void fork_init(void);

void fork_prepare(void);
void fork_in_child(void);

#endif
