/* The layout of a recording: the one header that the library and the command share.
 * docs/format.md is its manual.
 *
 * A recording is a header and an append-only arena of records, which name each other by their
 * offset in the file; 0 means none. A writer fills a record, then publishes its offset with one
 * release store, so the file is valid at every instruction. Lists run from newest to oldest.
 *
 * Forked children share the file and may have dropped privileges. Nobody, the library included,
 * may use an offset or a size from it unchecked. */
#ifndef STIPPLE_FORMAT_H
#define STIPPLE_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

#define REC_MAGIC "STIPPLE" /* with its NUL, the file's first eight bytes */
#define REC_VERSION 1u
#define REC_ALIGN 8u
#define REC_MAX_SIZE 0xffff0000u
#define REC_MAX_DEPTH 16384u
#define REC_MAX_SEGMENTS 16u
#define REC_MAX_BUILD_ID 32u
#define REC_NAME_SIZE 72u

/* The name of the library's own brief thread, which is no part of the profile. */
#define HELPER_THREAD_NAME "stipple-helper"

typedef uint32_t rec_offset;

/* A frame is a module's id above an address in that module's ELF file. The address lies inside
 * the instruction being run: it is the PC itself, or a return address less one. Module 0 is code
 * outside every executable segment, such as a JIT's, and keeps its run-time address. */
typedef uint64_t rec_frame;

#define REC_ADDRESS_BITS 48
#define REC_FRAME(module, address) ((rec_frame)(module) << REC_ADDRESS_BITS | (address))
#define REC_FRAME_MODULE(frame) ((uint16_t)((frame) >> REC_ADDRESS_BITS))
#define REC_FRAME_ADDRESS(frame) ((frame) & ((UINT64_C(1) << REC_ADDRESS_BITS) - 1))

/* Why a stack has no more frames. */
enum rec_end {
    REC_END_ENTRY,      /* it is whole: it reaches the entry of its program or thread */
    REC_END_DEPTH,      /* cut at STIPPLE_DEPTH */
    REC_END_NO_CFI,     /* code without unwind tables, whose caller could not be confirmed */
    REC_END_BAD_CFI,    /* the tables could not be followed, or led to no code */
    REC_END_UNREADABLE, /* the tables led to memory that cannot be read */
    REC_END_FULL,       /* only the leaf was kept, as the recording was nearly full */
    REC_END_KINDS
};

/* Sampling periods that no stack stands for, by cause. */
enum rec_loss {
    REC_LOSS_RING_FULL,      /* the thread's ring had no room */
    REC_LOSS_RECORDING_FULL, /* the arena had no room; rec_header.full says why */
    REC_LOSS_BETWEEN_TICKS,  /* the thread ran for long without meeting a kernel tick */
    REC_LOSS_PAUSED,         /* sampling was paused, on request */
    REC_LOSS_KINDS
};

/* Events that cost samples or detail, by kind. */
enum rec_mishap {
    REC_MISHAP_THREAD_UNSAMPLED,  /* a thread got no timer or no signal stack */
    REC_MISHAP_PROCESS_UNSAMPLED, /* a forked child found no room in the recording */
    REC_MISHAP_MODULE_UNRECORDED, /* a frame was left in module 0, for want of room */
    REC_MISHAP_SIGNAL_LENT,       /* a thread's sampling waited on a pending signal of the host */
    REC_MISHAP_SANDBOXED,         /* the host installed a seccomp filter that binds the library */
    REC_MISHAP_LABEL_UNRECORDED,  /* a sample's label was one too many, or found no room */
    REC_MISHAP_KINDS
};

#define REC_COUNTER_SLOTS 8 /* room for more kinds of either */

/* Why the arena first refused a record. */
enum rec_full {
    REC_FULL_NOT,
    REC_FULL_CAP,       /* STIPPLE_MAX_SIZE */
    REC_FULL_FILE_SIZE, /* RLIMIT_FSIZE */
    REC_FULL_DISK,      /* the file system gave no more blocks */
    REC_FULL_MEMORY,    /* no address space to map more of the file */
};

enum rec_timer {
    REC_TIMER_AUTO,
    REC_TIMER_PERF,
    REC_TIMER_POSIX
};

/* Real CPU time as the kernel counts it, in nanoseconds. It carries over an exec. */
struct rec_usage {
    uint64_t user, system;
    uint64_t children; /* user and system time of the descendants that were waited for */
};

/* An ELF file in which some frame fell. */
struct rec_module {
    rec_offset next;
    uint16_t id;
    uint8_t is_program;
    uint8_t build_id_size;
    uint8_t build_id[REC_MAX_BUILD_ID];
    uint64_t file_size, file_mtime_ns; /* its identity, if it has no build ID; else 0 */
    rec_offset path;                   /* a rec_bytes; absolute, but for the vDSO */
    rec_offset image;                  /* a rec_bytes: the whole vDSO, which has no file */
    uint32_t segment_count;
    uint32_t unused;
    struct rec_segment {
        uint64_t address, size, file_offset; /* of a PT_LOAD with PF_X */
    } segments[];
};

/* A string or an image. At least one zero byte follows `size` bytes of data. */
struct rec_bytes {
    uint32_t size;
    char data[];
};

enum rec_state {
    REC_RUNNING, /* or killed: `usage` then lags by up to 100 ms a thread */
    REC_EXITED,
    REC_EXECED,
};

/* What was last asked for, from outside or by a process itself. */
enum rec_request {
    REC_REQUEST_NONE,
    REC_REQUEST_PAUSE,
    REC_REQUEST_RESUME
};

/* An empty file "run.RUN.paused" or ".resumed" in the folder tells later execs of a request. */
#define REC_REQUEST_PREFIX "run."
#define REC_REQUEST_SUFFIX(request) ((request) == REC_REQUEST_PAUSE ? ".paused" : ".resumed")

/* A process, from its exec or fork to its next exec or exit. */
struct rec_process {
    rec_offset next;
    rec_offset threads;
    int32_t pid, parent_pid;
    uint64_t start_ns, end_ns; /* CLOCK_MONOTONIC; `end_ns` is when `usage` was last read */
    struct rec_usage at_start; /* when sampling began */
    struct rec_usage usage;
    uint8_t state;              /* enum rec_state */
    uint8_t is_forked;          /* else it created the recording */
    uint8_t histograms_written; /* all of them; a failed attempt leaves none */
    uint8_t request;            /* enum rec_request: its own */
    uint8_t began_paused;       /* so its loading counts as paused too */
    uint8_t unused[3];
};

#define REC_TRIE_BITS 3
#define REC_TRIE_WIDTH (1u << REC_TRIE_BITS)

/* A thread that was sampled at least once. Only the drainer of its ring adds stacks. */
struct rec_thread {
    rec_offset next;
    rec_offset stacks;
    rec_offset process;
    int32_t tid;
    uint32_t unused[2];
    char name[16];    /* not always terminated */
    uint64_t samples; /* drained so far; each stands for one period or more */
    uint64_t losses[REC_COUNTER_SLOTS];
    rec_offset trie[REC_TRIE_WIDTH]; /* the writer's index of `stacks`; readers ignore it */
};

#define REC_LABEL_UNRECORDED 1u /* no record's offset, as those are aligned */

/* What tells a thread's stacks apart, besides the frames that follow it, innermost first. */
struct rec_stack_key {
    rec_offset label; /* a rec_bytes, which stacks share; or REC_LABEL_UNRECORDED */
    uint16_t depth;
    uint8_t end; /* enum rec_end */
    uint8_t unused;
};

/* One distinct stack of one thread, with its exact count. */
struct rec_stack {
    rec_offset trie[REC_TRIE_WIDTH];
    uint32_t hash;
    rec_offset next;
    uint64_t periods;
    struct rec_stack_key key;
    rec_frame frames[];
};

/* One thread's samples that are not yet counted in its stacks.
 * `head` and `tail` count bytes for ever; position P is at data[P % capacity]. Each entry is
 * contiguous and starts with its size, a uint32_t and a multiple of REC_ALIGN. A size of 0 means
 * that the next entry is at data[0]. */
struct rec_ring {
    rec_offset next;
    rec_offset owner; /* a rec_thread; 0 while the ring is free for reuse */
    uint32_t capacity;
    uint32_t draining;
    uint64_t head, tail;
    unsigned char data[];
};

/* An entry of a ring. */
struct rec_sample {
    uint32_t size;
    uint32_t periods;
    uint64_t time_ns; /* CLOCK_MONOTONIC */
    struct rec_stack_key key;
    rec_frame frames[];
};

/* When a drained sample was taken. A `stack` of 0 marks a slot that is not yet filled. */
struct rec_moment {
    uint64_t time_ns;
    uint32_t periods;
    rec_offset stack;
};

#define REC_TIMELINE_CHUNKS 14
#define REC_TIMELINE_CHUNK_SLOTS(chunk) (16u << (chunk))

/* Every drained sample's moment while there is room, then a uniform reservoir of them. */
struct rec_timeline {
    uint64_t offered;
    rec_offset chunks[REC_TIMELINE_CHUNKS]; /* arrays of rec_moment */
};

/* An entry of the log: a drained sample, or a loss. */
struct rec_recent {
    uint32_t mark; /* rec_log_mark of its position; written last */
    uint32_t periods;
    uint64_t time_ns;
    uint64_t logged_ns; /* no entry before this one has a later `time_ns` */
    uint64_t before;    /* what its counter held until then */
    rec_offset thread;
    rec_offset counted_in;    /* a rec_stack or, if under REC_COUNTER_SLOTS, an enum rec_loss */
    struct rec_stack_key key; /* frames follow only if no rec_stack holds them all */
};

#define REC_LOG_CHUNKS 15
#define REC_LOG_CHUNK_SIZE(chunk) (UINT64_C(256) << (chunk))
#define REC_LOG_CAPACITY(chunks) (REC_LOG_CHUNK_SIZE(chunks) - REC_LOG_CHUNK_SIZE(0))

/* The latest entries. The chunks together are one circular buffer; `head` counts bytes for ever. */
struct rec_log {
    uint64_t head;
    uint64_t gap_ns; /* when an entry last found no room */
    rec_offset chunks[REC_LOG_CHUNKS];
    uint32_t unused;
};

/* Why the library could not follow an exec or a spawn. */
enum rec_escape_reason {
    REC_ESCAPE_STATIC,
    REC_ESCAPE_SETUID,
    REC_ESCAPE_ENVIRONMENT, /* LD_PRELOAD no longer names the library */
    REC_ESCAPE_LOADER,      /* its loader cannot read the library, or cannot use it */
    REC_ESCAPE_FOLDER,      /* it may not create a recording */
    REC_ESCAPE_ERASED,      /* the path is of a folder or recording that was lost in mid-run */
    REC_ESCAPE_KINDS
};

/* A program that was started and cannot be profiled. */
struct rec_escape {
    rec_offset next;
    rec_offset path; /* a rec_bytes */
    uint32_t reason; /* enum rec_escape_reason */
    uint32_t count;
};

#define REC_SEALED (UINT64_C(1) << 63)
#define REC_SNAPSHOT (UINT32_C(1) << 31) /* the `writers` of a copy that the host itself took */

struct rec_header {
    char magic[8]; /* written last */
    uint32_t version;
    uint32_t header_size;

    /* Fixed at creation. */
    uint16_t machine; /* ELF's e_machine */
    uint8_t timer;    /* enum rec_timer, as asked */
    uint8_t signal;
    uint32_t hz, max_depth;
    int32_t rank;         /* in an MPI or Slurm job, or -1 */
    uint64_t period_ns;   /* what one count stands for */
    uint64_t tick_ns;     /* the kernel's tick, which bounds the POSIX timer's rate */
    uint64_t granularity; /* of the histograms */
    uint64_t capacity;    /* the size that the file may reach */
    uint64_t run;         /* CLOCK_MONOTONIC when the process tree began; with `host`, its id */
    uint64_t start_ns, start_realtime_ns; /* one instant, on both clocks */
    char program[REC_NAME_SIZE];
    char host[REC_NAME_SIZE];
    rec_offset command; /* a rec_bytes: the arguments, with spaces between, cut at 1024 bytes */

    /* Lists. */
    rec_offset modules, processes, rings, escapes;
    uint32_t last_module_id;

    /* The arena. Every record ends before `used`, which bears REC_SEALED once the file is cut
     * to size. The disk has given blocks for the first `committed` bytes. */
    uint64_t used, committed;
    uint32_t writers; /* processes that have not finished; killed ones stay counted */
    uint32_t full;    /* enum rec_full */

    int32_t perf_errno;                 /* why perf_event_open or its mapping was last refused */
    uint32_t request;                   /* enum rec_request: of `stipple pause` or `resume` */
    uint64_t losses[REC_COUNTER_SLOTS]; /* of threads that have no record to hold them */
    uint64_t mishaps[REC_COUNTER_SLOTS];
    struct rec_timeline timeline;
    struct rec_log log;

    /* Fixed at creation. */
    uint64_t begin_ns, stop_ns; /* CLOCK_MONOTONIC when sampling does so; 0 for at once, never */
    uint8_t starts_paused;
    uint8_t unused[7];
};

/* A pause holds until whoever asked for it resumes. Either may lift the one at the start. */
static inline bool rec_is_paused(const struct rec_header *header, unsigned outside, unsigned own)
{
    return outside == REC_REQUEST_PAUSE || own == REC_REQUEST_PAUSE ||
           (header->starts_paused && outside == REC_REQUEST_NONE && own == REC_REQUEST_NONE);
}

static inline bool rec_is_scheduled(const struct rec_header *header, uint64_t time_ns)
{
    return time_ns >= header->begin_ns && (!header->stop_ns || time_ns < header->stop_ns);
}

/* The log takes at most an eighth of the file. */
static inline unsigned rec_log_chunks(uint64_t file_capacity)
{
    unsigned chunks = REC_LOG_CHUNKS;
    while (chunks > 1 && REC_LOG_CAPACITY(chunks) > file_capacity / 8)
        chunks--;
    return chunks;
}

struct rec_log_place {
    unsigned chunk;
    uint64_t index, left; /* bytes before it, and from it on, in that chunk */
};

/* `index` is under the log's capacity. */
static inline struct rec_log_place rec_log_place(uint64_t index)
{
    unsigned chunk = 63 - (unsigned)__builtin_clzll(index / REC_LOG_CHUNK_SIZE(0) + 1);
    return (struct rec_log_place){chunk, index - REC_LOG_CAPACITY(chunk),
                                  REC_LOG_CAPACITY(chunk + 1) - index};
}

/* Never 0, and unlike what stood in the same place a lap before. */
static inline uint32_t rec_log_mark(uint64_t position)
{
    return (uint32_t)(position * UINT64_C(0x9e3779b97f4a7c15) >> 32) | 0x80000001u;
}

#endif
