/* Hosts that are particular about their descriptors. */
#include <sys/stat.h>

#include "process.h"

static int workers_left = 4;

static void *work(void *unused)
{
    second_half(0.25);
    __atomic_fetch_sub(&workers_left, 1, __ATOMIC_RELAXED);
    return unused;
}

static void count_on_numbers(void)
{
    pthread_t threads[4];
    first_half(1);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
    while (__atomic_load_n(&workers_left, __ATOMIC_RELAXED)) {
        closefrom(3);
        for (int fd = 3; fd < 6; fd++)
            CHECK(dup(2) == fd);
        usleep(1000);
    }
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

/* The test checks that the files stay empty. */
static void reuse_streams(void)
{
    CHECK(close_range(0, ~0u, 0) == 0);
    first_half(1);
    work_in(fork(), 0.5);
    CHECK(creat("0.empty", 0644) == 0 && creat("1.empty", 0644) == 1);
    CHECK(creat("2.empty", 0644) == 2 && chdir("/") == 0);
    second_half(0.5);
}

static void without_streams(void)
{
    first_half(1);
    for (int fd = 0; fd < 3; fd++)
        CHECK(open("/dev/null", O_RDWR) == fd);
    second_half(1);
}

/* Closing any descriptor of a file drops the process's locks on it. */
static void keep_lock(void)
{
    int fd = open("locked", O_RDWR | O_CREAT, 0755), reader = open("locked", O_RDONLY);
    struct flock lock = {.l_type = F_RDLCK};
    CHECK(write(fd, "junk", 4) == 4 && close(fd) == 0 && fcntl(reader, F_SETLK, &lock) == 0);
    first_half(1);
    CHECK(execl("./locked", "locked", NULL) < 0);
    lock.l_type = F_WRLCK;
    CHECK(fcntl(reader, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_RDLCK);
    second_half(1);
}

/* Has the kernel kill it once it has written to the profile's folder. */
static void die_writing(void)
{
    first_half(1);
    int fd = open("profile", O_RDONLY);
    CHECK(fcntl(fd, F_SETSIG, SIGKILL) == 0);
    CHECK(fcntl(fd, F_NOTIFY, getenv("AT_CREATION") ? DN_CREATE : DN_MODIFY) == 0);
}

int main(int count, char **arguments)
{
    return BEHAVE(count > 1 ? arguments[1] : "", {"numbers", count_on_numbers},
                  {"reuse", reuse_streams}, {"closed", without_streams}, {"lock", keep_lock},
                  {"die", die_writing});
}
