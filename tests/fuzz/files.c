/* Profiles, read as the commands read them. */
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "read/read.h"

#define SHORT_NS UINT64_C(30000000) /* a part of each seed, in which it may have been idle */
#define LONG_NS UINT64_C(3600000000000)

static bool read_and_use(const uint8_t *data, size_t size, struct read_options options)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    g_assert_true(write(fd, data, size) == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    options.skips_stored_names = true;
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = read_profiles((const char *[]){path, NULL}, &options, &error);
    close(fd);
    g_assert_true(!profile != !error);
    if (profile)
        use_profile(profile);
    return profile && profile->samples->len > 0;
}

bool fuzz_file(const uint8_t *data, size_t size)
{
    return read_and_use(data, size, (struct read_options){0});
}

bool fuzz_period(const uint8_t *data, size_t size)
{
    return read_and_use(data, size, (struct read_options){.last_ns = SHORT_NS}) ||
           read_and_use(data, size, (struct read_options){.last_ns = LONG_NS});
}

bool fuzz_histogram(const uint8_t *data, size_t size)
{
    return read_and_use(data, size, (struct read_options){.binary = "program"});
}
