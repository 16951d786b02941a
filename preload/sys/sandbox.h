/* The seccomp filters that the host installs after start-up. A filter may kill the host for a
 * system call that only the library makes, so the library asks a copy of it first.
 * Handler-safe. */
#ifndef STIPPLE_SANDBOX_H
#define STIPPLE_SANDBOX_H

#include <linux/filter.h>

#include "sys/sys.h"

extern INTERNAL unsigned sandbox_filter_count;

/* Binds all threads by `filter` from now on. NULL, or one that cannot be copied, forbids all. */
void sandbox_add(const struct sock_fprog *filter);

/* Whether this call can be made without killing, signalling or stalling the host. */
bool sandbox_allows(long number, const long arguments[6]);
bool sandbox_filter_allows(const struct sock_fprog *filter, long number, const long arguments[6]);

/* The same for filters that the process was born with, which cannot be read: if there are any,
 * a child process makes the call first. */
bool sandbox_survives(long number, const long arguments[6]);

#endif
