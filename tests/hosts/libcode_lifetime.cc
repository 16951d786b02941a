/* Works as it is loaded and unloaded, and ends a thread that has a live object. */
#include <pthread.h>

#include "host.h"

extern "C" {

static KEPT __attribute__((constructor)) void on_load()
{
    spin(150);
}

static KEPT __attribute__((destructor)) void on_unload()
{
    spin(150);
}

static KEPT void on_exit_call()
{
    spin(150);
}

void *leave_thread(void *was_unwound)
{
    struct guard {
        bool *flag;
        ~guard()
        {
            *flag = true;
        }
    } live = {static_cast<bool *>(was_unwound)};
    CHECK(atexit(on_exit_call) == 0);
    pthread_exit(nullptr);
}
}
