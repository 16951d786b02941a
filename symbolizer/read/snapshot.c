#include "read/snapshot.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "model/error.h"
#include "read/records.h"

#define CHUNK_SIZE (UINT64_C(1) << 20)

/* Dates move only in steps of this, so that each reading gives a sample the same one. */
#define DATE_STEP_NS INT64_C(100000000)

/* Room for the records that a live recording gains while it is read. */
#define GROWTH_ALLOWANCE (UINT64_C(16) << 20)

uint64_t snapshot_reread(const struct input_file *input, uint64_t offset, uint64_t otherwise)
{
    uint64_t value;
    return input_file_read(input, &value, sizeof value, offset, NULL) == sizeof value ? value
                                                                                      : otherwise;
}

static uint64_t used_now(const struct input_file *input)
{
    uint64_t used = snapshot_reread(input, offsetof(struct rec_header, used), 0) & ~REC_SEALED;
    return MAX(used, sizeof(struct rec_header));
}

/* A list's start lies before its records, so one pass upwards finds each of them filled. Holes are
 * passed over, and so take no memory. Returns the size read, or -1. */
static gssize read_arena(const struct input_file *input, char *bytes, uint64_t room, GError **error)
{
    uint64_t done = 0;
    for (uint64_t end; done < (end = MIN(used_now(input), room));) {
        size_t size = MIN(end - done, CHUNK_SIZE);
        off_t data = lseek(input->fd, (off_t)done, SEEK_DATA);
        if (data < 0 && errno == ENXIO)
            data = lseek(input->fd, 0, SEEK_END);
        gssize count = (gssize)size;
        if (data < (off_t)(done + size))
            count = input_file_read(input, bytes + done, size, done, error);
        if (count < 0)
            return -1;
        done += (uint64_t)count;
        if ((size_t)count < size)
            break;
    }
    return (gssize)done;
}

/* The writer moves `tail` past an entry before it counts or overwrites it. So what lies past a
 * `tail` that is read last is intact, and is in none of the counts that were read before. */
void snapshot_refresh_ring(const struct input_file *input, struct rec_ring *ring, rec_offset offset)
{
    uint64_t tail = offset + offsetof(struct rec_ring, tail);
    if (ring->head != ring->tail)
        ring->tail = MIN(snapshot_reread(input, tail, ring->tail), ring->head);
}

static void refresh_rings(const struct input_file *input, char *bytes, size_t size)
{
    struct records records;
    records_open(&records, bytes, size);
    g_autoptr(GPtrArray) rings = g_ptr_array_new();
    records_follow(&records, RECORD_RING, records.header->rings, rings);
    for (guint i = 0; i < rings->len; i++)
        snapshot_refresh_ring(input, rings->pdata[i], records_offset(&records, rings->pdata[i]));
    records_close(&records);
}

uint64_t snapshot_room(const struct input_file *input)
{
    return MIN(MIN(used_now(input), REC_MAX_SIZE) + GROWTH_ALLOWANCE, input->size);
}

GBytes *snapshot_take(const struct input_file *input, GError **error)
{
    uint64_t room = snapshot_room(input);
    g_autofree char *bytes = g_try_malloc0(room + 1);
    if (!bytes) {
        (void)FAIL(error, "%s is too large for the memory that is free", input->path);
        return NULL;
    }
    gssize size = read_arena(input, bytes, room, error);
    if (size < 0)
        return NULL;
    if ((size_t)size >= sizeof(struct rec_header))
        refresh_rings(input, bytes, (size_t)size);
    return g_bytes_new_take(g_steal_pointer(&bytes), (size_t)size);
}

void snapshot_follow_date(struct rec_header *header)
{
    uint64_t zero_ns = (uint64_t)(g_get_real_time() - g_get_monotonic_time()) * 1000;
    int64_t jump_ns = (int64_t)(zero_ns - (header->start_realtime_ns - header->start_ns));
    if (strncmp(header->host, g_get_host_name(), sizeof header->host) != 0)
        return; /* it may be on another machine's clock */
    header->start_realtime_ns += (uint64_t)(jump_ns - jump_ns % DATE_STEP_NS);
}

bool snapshot_is_live(const struct input_file *input)
{
    if (flock(input->fd, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK;
    flock(input->fd, LOCK_UN);
    return false;
}
