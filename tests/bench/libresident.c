/* At exit, writes the process's anonymous resident kilobytes to ./resident. Named first in
 * LD_PRELOAD, it finishes before the profiler does. */
#include <string.h>

#include "../hosts/host.h"

__attribute__((destructor)) static void stop(void)
{
    static const char key[] = "RssAnon:";
    char line[256];
    FILE *status = fopen("/proc/self/status", "r"), *resident = fopen("resident", "w");
    CHECK(status && resident);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            fprintf(resident, "%ld\n", strtol(line + strlen(key), NULL, 10));
    fclose(status);
    fclose(resident);
}
