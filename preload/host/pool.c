#include "host/pool.h"

#include <string.h>

#include "sys/sys.h"

#define MOST_STRINGS 16

char *pool_add_string(void)
{
    static BULKY char room[MOST_STRINGS * PATH_MAX];
    static char *last;
    last = last ? last + strlen(last) + 1 : room;
    *last = '\0';
    return last;
}
