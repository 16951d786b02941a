#include "read/read.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/error.h"
#include "read/folders.h"
#include "read/histogram.h"
#include "read/recording.h"
#include "read/sheet.h"

#define HEAD_SIZE SHEET_HEAD_SIZE

enum {
    KIND_RECORDING = 1 << 0,
    KIND_HISTOGRAM = 1 << 1,
    KIND_ANY = ~0
};

/* The first kind to recognize a file's head reads it. */
static const struct kind {
    int flag;
    bool (*recognize)(const char *head, size_t size);
    bool (*read)(struct reading *reading, const struct input *input, GError **error);
} kinds[] = {
    {KIND_RECORDING, recording_recognize, recording_read},
    {KIND_HISTOGRAM, sheet_recognize, histogram_read},
};

enum outcome {
    OUTCOME_READ,
    OUTCOME_UNKNOWN, /* it is none of the kinds wanted */
    OUTCOME_FAILED   /* only this one sets an error */
};

struct reader {
    struct reading reading;
    GHashTable *seen; /* the device and inode of each file that was read */
};

/* Copies what a pipe brings to a file in memory, which takes the pipe's descriptor. */
static bool absorb_pipe(int fd)
{
    int copy = memfd_create("profile", MFD_CLOEXEC);
    char buffer[1 << 16];
    ssize_t count = -1;
    for (uint64_t size = 0; copy >= 0 && (count = read(fd, buffer, sizeof buffer)) > 0;) {
        errno = EFBIG;
        if ((size += (uint64_t)count) > REC_MAX_SIZE || write(copy, buffer, (size_t)count) != count)
            break;
    }
    bool is_whole = count == 0 && dup3(copy, fd, O_CLOEXEC) == fd;
    if (copy >= 0)
        close(copy);
    return is_whole;
}

static enum outcome read_open_file(struct reader *reader, struct input *input, int wanted,
                                   GError **error)
{
    struct stat status;
    if (input->fd < 0 || fstat(input->fd, &status) != 0) {
        (void)FAIL(error, "cannot open %s: %s", input->path, g_strerror(errno));
        return OUTCOME_FAILED;
    }
    g_autofree char *identity =
        g_strdup_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    if (g_hash_table_contains(reader->seen, identity))
        return OUTCOME_READ;
    if (S_ISFIFO(status.st_mode) && (!absorb_pipe(input->fd) || fstat(input->fd, &status) != 0)) {
        (void)FAIL(error, "cannot read %s: %s", input->path, g_strerror(errno));
        return OUTCOME_FAILED;
    }
    input->size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    char head[HEAD_SIZE];
    gssize size = input_read(input, head, MIN(input->size, sizeof head), 0, error);
    if (size < 0)
        return OUTCOME_FAILED;
    for (const struct kind *kind = kinds; kind < kinds + G_N_ELEMENTS(kinds); kind++)
        if (kind->flag & wanted && kind->recognize(head, (size_t)size)) {
            if (!kind->read(&reader->reading, input, error))
                return OUTCOME_FAILED;
            g_hash_table_add(reader->seen, g_steal_pointer(&identity));
            return OUTCOME_READ;
        }
    return OUTCOME_UNKNOWN;
}

static enum outcome read_file(struct reader *reader, const char *path, int wanted, GError **error)
{
    struct input input = {.path = path, .fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC)};
    enum outcome outcome = read_open_file(reader, &input, wanted, error);
    if (input.fd >= 0)
        close(input.fd);
    return outcome;
}

/* One bad recording does not cost the others. Returns false, and the first error, if none is good.
 */
static bool read_recordings(struct reader *reader, const GPtrArray *files, GError **error)
{
    g_autoptr(GError) first = NULL;
    bool has_read = false;
    for (guint i = 0; i < files->len; i++) {
        const char *path = files->pdata[i];
        g_autoptr(GError) cause = NULL;
        enum outcome outcome = read_file(reader, path, KIND_RECORDING, &cause);
        has_read |= outcome == OUTCOME_READ;
        if (outcome == OUTCOME_UNKNOWN && g_str_has_suffix(path, RECORDING_SUFFIX))
            (void)FAIL(&cause,
                       "%s has no header: its program is just starting, or was killed as it did, "
                       "or the file was emptied",
                       path);
        if (cause)
            ledger_enroll(&reader->reading.ledger, ROLL_SKIPPED, cause->message, 1);
        if (!first)
            first = g_steal_pointer(&cause);
    }
    if (first && !has_read)
        g_propagate_error(error, g_steal_pointer(&first));
    return has_read;
}

static bool read_histograms(struct reader *reader, const char *folder, const GPtrArray *files,
                            GError **error)
{
    const char *binary = reader->reading.binary;
    bool has_read = false;
    for (guint i = 0; i < files->len; i++) {
        if (histogram_is_of_other_module(files->pdata[i], binary))
            continue;
        enum outcome outcome = read_file(reader, files->pdata[i], KIND_HISTOGRAM, error);
        if (outcome == OUTCOME_FAILED)
            return false;
        has_read |= outcome == OUTCOME_READ;
    }
    return has_read ||
           FAIL(error,
                "%s holds no recording and no histogram%s%s. A program that ends within "
                "1 ms leaves none; `stipple run -o DIR -- COMMAND` always makes a profile",
                folder, binary ? " of " : "", binary ? binary : "");
}

/* A folder's histograms repeat what its recordings hold, so they count only if it has none. */
static bool read_folder(struct reader *reader, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (!folders_list(folder, files, error))
        return false;
    GError *cause = NULL;
    if (read_recordings(reader, files, &cause))
        return true;
    if (!cause)
        return read_histograms(reader, folder, files, error);
    g_propagate_error(error, cause);
    return false;
}

static bool read_path(struct reader *reader, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return read_folder(reader, path, error);
    enum outcome outcome = read_file(reader, path, KIND_ANY, error);
    if (outcome == OUTCOME_UNKNOWN)
        return FAIL(error,
                    "%s is not a profile; name a profile's folder, a recording, or a CSV file with "
                    "the header Address,Count",
                    path);
    return outcome == OUTCOME_READ;
}

static bool read_newest(struct reader *reader, const struct read_options *options, GError **error)
{
    g_autofree char *folder = folders_find_newest();
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    if (folder)
        folders_list_recordings(folder, files);
    if (files->len == 0)
        return FAIL(error, "there is no profile in this directory; name one, or make one with "
                           "`stipple run -- COMMAND`");
    if (options && options->on_newest)
        options->on_newest(folder);
    return read_recordings(reader, files, error);
}

struct profile *read_profiles(const char *const *paths, const struct read_options *options,
                              GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct reader reader = {.seen = seen};
    reading_begin(&reader.reading, options);
    bool is_good = (paths && *paths) || read_newest(&reader, options, error);
    for (; is_good && paths && *paths; paths++)
        is_good = read_path(&reader, *paths, error);
    g_autoptr(Profile) profile = reading_end(&reader.reading);
    return is_good ? g_steal_pointer(&profile) : NULL;
}
