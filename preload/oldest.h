/* The build reads this first, so that an old libc gives one plain error. */
#include <limits.h>

#if !defined __GLIBC__ || __GLIBC__ * 100 + __GLIBC_MINOR__ < 235
#error "Stipple needs glibc 2.35 or later, for _dl_find_object; build it on a newer system"
#endif
