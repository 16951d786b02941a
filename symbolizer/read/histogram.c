#include "read/histogram.h"

#include <string.h>

#include <stdlib.h>

#include "model/error.h"
#include "read/identity.h"
#include "read/memory.h"
#include "read/sheet.h"

#define MOST_SIZE (UINT64_C(1) << 30)
#define MOST_COPIES 4 /* of the text, while it is decoded */
#define MOST_PLAUSIBLE_BUCKET 4096

static bool is_named_after(const char *name, const char *binary)
{
    g_autofree char *module = g_path_get_basename(binary);
    g_autofree char *suffix = g_strdup_printf(".%s.csv", module);
    return g_str_has_suffix(name, suffix);
}

bool histogram_is_of_other_module(const char *path, const char *binary)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *target = binary ? realpath(binary, NULL) : NULL;
    return target && g_regex_match_simple(".\\.[0-9]+\\..+\\.csv$", name, G_REGEX_RAW, 0) &&
           !is_named_after(name, binary) && !is_named_after(name, target);
}

/* All histograms are of one module, and go to one thread. */
static bool prepare(struct reading *reading, const char *path, GError **error)
{
    if (reading->histogram_module)
        return true;
    if (!reading->binary)
        return FAIL_USAGE(error,
                          "%s is a histogram, which does not say what it is of; add --binary ELF, "
                          "or name the folder with its recording",
                          path);
    const struct module *module = identity_of_file(reading->profile, reading->binary, error);
    if (!module)
        return false;
    struct process process = {
        .program = module->name, .command = module->name, .host = "", .rank = -1};
    struct thread thread = {.process = profile_add_process(reading->profile, &process),
                            .name = module->name};
    reading->histogram_module = module;
    reading->histogram_thread = profile_add_thread(reading->profile, &thread);
    reading->profile->account.has_no_clock = true;
    return true;
}

static bool overlaps_code(const struct module *module, uint64_t address, uint64_t size)
{
    for (guint i = 0; i < module->segments->len; i++) {
        const struct segment *segment = &g_array_index(module->segments, struct segment, i);
        if (address - segment->address < segment->size || segment->address - address < size)
            return true;
    }
    return false;
}

static bool add_buckets(struct reading *reading, const GArray *buckets)
{
    struct profile *profile = reading->profile;
    struct ledger *ledger = &reading->ledger;
    uint64_t bits = 0;
    for (guint i = 0; i < buckets->len; i++)
        bits |= g_array_index(buckets, struct bucket, i).address;
    /* A segment's first bucket may begin before it. */
    uint64_t widest_bucket = MIN(bits & -bits, MOST_PLAUSIBLE_BUCKET);
    for (guint i = 0; i < buckets->len; i++) {
        struct bucket bucket = g_array_index(buckets, struct bucket, i);
        if (!reading_admit(reading, bucket.count, 1))
            return false;
        struct location *location =
            profile_location(profile, reading->histogram_module, bucket.address);
        profile_add_sample(profile, &(struct sample){.thread = reading->histogram_thread,
                                                     .stack = profile_stack(profile, &location, 1),
                                                     .weight.periods = bucket.count});
        ledger->histograms.periods += bucket.count;
        if (!overlaps_code(reading->histogram_module, bucket.address, widest_bucket))
            ledger->histograms.outside_periods += bucket.count;
    }
    return true;
}

/* The size less a last row that stops before its count. `text` ends in a zero. */
static size_t size_of_whole_rows(const char *text, size_t size)
{
    const char *end = memrchr(text, '\n', size);
    bool is_cut = end && g_regex_match_simple("^0(x[0-9a-f]*,?)?$", end + 1, G_REGEX_RAW, 0) &&
                  end + 1 + strlen(end + 1) == text + size;
    return is_cut ? (size_t)(end + 1 - text) : size;
}

bool histogram_read(struct reading *reading, const struct input_file *input, GError **error)
{
    if (!prepare(reading, input->path, error))
        return false;
    if (input->size > MOST_SIZE)
        return FAIL(error, "%s is over 1 GiB, the limit for a histogram; split it", input->path);
    if (!memory_require(MOST_COPIES * input->size, input->path, error))
        return false;
    g_autofree char *bytes = g_malloc0(input->size + 1);
    gssize size = input_file_read(input, bytes, input->size, 0, error);
    if (size < 0)
        return false;
    size_t whole = size_of_whole_rows(bytes, (size_t)size);
    g_autoptr(GArray) buckets = sheet_parse(bytes, whole, input->path, error);
    if (!buckets)
        return false;
    if (whole < (size_t)size)
        ledger_enroll(&reading->ledger, ROLL_CUT_SHORT, input->path, 1);
    if (histogram_is_of_other_module(input->path, reading->binary))
        ledger_enroll(&reading->ledger, ROLL_OTHER_MODULE, input->path, 1);
    return add_buckets(reading, buckets) ||
           FAIL(error, "%s: the counts add up to more than 2^62; scale them down", input->path);
}
