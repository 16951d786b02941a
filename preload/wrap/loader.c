/* Unlike dlopen, dlclose does not care who calls it. */
#include <dlfcn.h>

#include "host/next.h"
#include "store/unloading.h"

EXPORT int dlclose(void *library)
{
    __typeof__(&dlclose) next = NEXT(dlclose);
    unloading_begin();
    int result = next(library);
    unloading_end();
    return result;
}
