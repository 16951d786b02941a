/* Computes in two named threads until a file appears: top_busy FILE [THREAD_NAME] */
#include <pthread.h>

#include "host.h"

static const char *stop_path;

static KEPT void grind(void)
{
    spin(30);
    usleep(30000);
}

static KEPT void polish(void)
{
    spin(10);
    usleep(50000);
}

/* A test that fails may never make the file. */
static int goes_on(int round)
{
    return round < 1500 && access(stop_path, F_OK) != 0;
}

static KEPT void *assist(void *name)
{
    CHECK(pthread_setname_np(pthread_self(), name) == 0);
    for (int round = 0; goes_on(round); round++)
        polish();
    return NULL;
}

static KEPT void manage(void)
{
    for (int round = 0; goes_on(round); round++)
        grind();
}

int main(int count, char **arguments)
{
    CHECK(count >= 2);
    stop_path = arguments[1];
    static char default_name[] = "assistant";
    pthread_t assistant;
    CHECK(pthread_create(&assistant, NULL, assist, count > 2 ? arguments[2] : default_name) == 0);
    manage();
    CHECK(pthread_join(assistant, NULL) == 0);
    return 0;
}
