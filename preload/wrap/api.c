/* How stipple.h finds the library. */
#include <string.h>
#include <unistd.h>

#include "api/table.h"
#include "host/next.h"

EXPORT size_t confstr(int name, char *buffer, size_t size)
{
    const void *table = &table_1;
    if (name != STIPPLE_TABLE_1 || size != sizeof table)
        return NEXT(confstr)(name, buffer, size);
    memcpy(buffer, &table, sizeof table);
    return sizeof table;
}
