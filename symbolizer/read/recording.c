#include "read/recording.h"

#include <string.h>
#include <unistd.h>

#include "elf/elf_file.h"
#include "model/error.h"
#include "read/loading.h"
#include "read/recent.h"
#include "read/samples.h"
#include "read/snapshot.h"

#define LONGEST_PERIOD_NS UINT64_C(1000000000)

bool recording_recognize(const char *head, size_t size)
{
    return size >= sizeof REC_MAGIC && memcmp(head, REC_MAGIC, sizeof REC_MAGIC) == 0;
}

bool recording_peek(int fd, struct rec_header *header)
{
    return pread(fd, header, sizeof *header, 0) == sizeof *header &&
           recording_recognize(header->magic, sizeof header->magic) &&
           header->version == REC_VERSION;
}

static bool check_header(const void *bytes, size_t size, const char *name, GError **error)
{
    const struct rec_header *header = bytes;
    if (size < sizeof *header)
        return FAIL(error, "%s is cut short inside its header; copy or record it again", name);
    if (!recording_recognize(bytes, size))
        return FAIL(error, "%s is not a recording", name);
    if (header->version > REC_VERSION)
        return FAIL(error,
                    "%s has format version %u, and this stipple reads up to version %u; "
                    "use a newer stipple",
                    name, header->version, REC_VERSION);
    if (header->version == 0 || header->header_size < sizeof *header || header->period_ns == 0 ||
        header->period_ns > LONGEST_PERIOD_NS)
        return FAIL(error, "%s has a damaged header; copy or record it again", name);
    return true;
}

static const char *intern_field(struct parser *parser, const char *field, size_t size)
{
    g_autofree char *text = g_strndup(field, size);
    return profile_string(parser->reading->profile, text);
}

static void add_module(struct parser *parser, const struct rec_module *record)
{
    const struct rec_bytes *path = records_take_bytes(&parser->records, record->path);
    const struct rec_bytes *image = records_take_bytes(&parser->records, record->image);
    gpointer id = GUINT_TO_POINTER(record->id);
    if (!path || record->id == 0 || g_hash_table_contains(parser->modules, id) ||
        record->build_id_size > REC_MAX_BUILD_ID || record->segment_count > REC_MAX_SEGMENTS) {
        parser->records.is_damaged = true;
        return;
    }
    parser->reading->ledger.has_jvm |= g_str_has_suffix(path->data, "/libjvm.so");
    g_autofree char *build_id = build_id_text(record->build_id, record->build_id_size);
    g_autoptr(GBytes) file = image ? g_bytes_new(image->data, image->size) : NULL;
    g_autoptr(GArray) segments = g_array_new(FALSE, FALSE, sizeof(struct segment));
    for (unsigned i = 0; i < record->segment_count; i++) {
        const struct rec_segment *from = &record->segments[i];
        struct segment segment = {from->address, from->size, from->file_offset};
        g_array_append_val(segments, segment);
    }
    struct module module = {.kind = MODULE_ELF,
                            .path = path->data,
                            .build_id = build_id,
                            .file_size = record->file_size,
                            .file_mtime_ns = record->file_mtime_ns,
                            .machine = parser->records.header->machine,
                            .is_program = record->is_program,
                            .image = file,
                            .segments = segments};
    g_hash_table_insert(parser->modules, id, profile_module(parser->reading->profile, &module));
}

static struct process process_of(const struct parser *parser, const struct rec_process *record)
{
    uint64_t start_ns = parser_time_since_1970(parser, record->start_ns);
    uint64_t end_ns = parser_time_since_1970(parser, record->end_ns);
    return (struct process){.program = parser->program,
                            .command = parser->command,
                            .host = parser->host,
                            .pid = record->pid,
                            .parent_pid = record->parent_pid,
                            .rank = MAX(parser->records.header->rank, -1),
                            .start_ns = start_ns,
                            .end_ns = MAX(start_ns, end_ns)};
}

/* A process enters the profile with its first thread. */
static struct parsed_thread new_thread(struct parser *parser, struct parsed_process *parent,
                                       const char *name, int32_t tid)
{
    struct profile *profile = parser->reading->profile;
    if (!parent->process) {
        struct process process = process_of(parser, parent->record);
        parent->process = profile_add_process(profile, &(struct process){0});
        /* Its strings are interned once, however many processes share them. */
        process.index = parent->process->index;
        *parent->process = process;
    }
    const struct thread *thread = profile_add_thread(
        profile, &(struct thread){.process = parent->process, .name = name, .tid = tid});
    if (tid == parent->record->pid)
        parent->main_thread = thread;
    return (struct parsed_thread){.parent = parent, .thread = thread};
}

static void add_thread(struct parser *parser, const struct rec_thread *record)
{
    struct parsed_process *parent =
        g_hash_table_lookup(parser->processes, GUINT_TO_POINTER(record->process));
    if (!parent) {
        parser->records.is_damaged = true;
        return;
    }
    const char *name = intern_field(parser, record->name, sizeof record->name);
    struct parsed_thread thread =
        new_thread(parser, parent, *name ? name : parser->program, record->tid);
    thread.record = record;
    g_hash_table_insert(parser->threads, GUINT_TO_POINTER(records_offset(&parser->records, record)),
                        g_memdup2(&thread, sizeof thread));
    if (parser->input)
        return;
    samples_add_stacks(parser, &thread, record);
    samples_add_losses(parser, &thread, record->losses);
}

/* The header counts the losses of threads that found no room for a record. */
static void add_unrecorded_threads(struct parser *parser, struct parsed_process *creator)
{
    const struct rec_header *header = parser->records.header;
    static const uint64_t none[REC_COUNTER_SLOTS];
    if (memcmp(header->losses, none, sizeof none) == 0)
        return;
    struct parsed_thread thread = new_thread(parser, creator, "[unrecorded]", 0);
    if (parser->input)
        g_hash_table_insert(parser->threads, NULL, g_memdup2(&thread, sizeof thread));
    else
        samples_add_losses(parser, &thread, header->losses);
}

static void add_escape(struct parser *parser, const struct rec_escape *escape)
{
    const struct rec_bytes *path = records_take_bytes(&parser->records, escape->path);
    if (path && escape->reason < ESCAPE_REASONS)
        ledger_enroll(&parser->reading->ledger, ROLL_ESCAPED + escape->reason, path->data,
                      escape->count);
    else
        parser->records.is_damaged = true;
}

static void add_stint(struct parser *parser, struct ledger_run *run,
                      const struct parsed_process *process)
{
    const struct rec_process *record = process->record;
    struct stint stint = {.run = run,
                          .process = process_of(parser, record),
                          .entered = process->process,
                          .main_thread = process->main_thread,
                          .start_ns = record->start_ns,
                          .before_ns = bounded_sum(record->at_start.user, record->at_start.system),
                          .after_ns = ledger_add_process(run, record, process->counted_ns),
                          .period_ns = parser->records.header->period_ns,
                          .began_paused = record->began_paused,
                          .has_exited = record->state == REC_EXITED};
    g_array_append_val(parser->reading->stints, stint);
}

static void add_processes(struct parser *parser, bool is_live)
{
    struct ledger *ledger = &parser->reading->ledger;
    const struct contents *contents = &parser->contents;
    guint count = contents->processes->len;
    if (count == 0) {
        parser->records.is_damaged = true;
        return;
    }
    g_autofree struct parsed_process *processes = g_new0(struct parsed_process, count);
    for (guint i = 0; i < count; i++) {
        processes[i].record = contents->processes->pdata[i];
        rec_offset offset = records_offset(&parser->records, processes[i].record);
        g_hash_table_insert(parser->processes, GUINT_TO_POINTER(offset), &processes[i]);
    }
    for (guint i = 0; i < contents->threads->len; i++)
        add_thread(parser, contents->threads->pdata[i]);
    for (guint i = 0; !parser->input && i < contents->rings->len; i++)
        samples_add_ring(parser, contents->rings->pdata[i]);
    add_unrecorded_threads(parser, &processes[0]);
    if (parser->input)
        recent_add_samples(parser, parser->input);
    else
        samples_add_timeline(parser);

    struct ledger_run *run = ledger_find_run(ledger, parser->records.header);
    for (guint i = 0; i < count; i++)
        add_stint(parser, run, &processes[i]);
    /* Forked workers are often ended by a signal, as a matter of course. */
    if (!is_live && !parser->records.is_cut_short && processes[0].process &&
        processes[0].record->state == REC_RUNNING &&
        parser->records.header->writers != REC_SNAPSHOT)
        ledger_enroll(ledger, ROLL_KILLED, parser->program, 1);
}

/* `before` is the account without this recording. */
static void add_header(struct parser *parser, const struct account *before)
{
    const struct rec_header *header = parser->records.header;
    const struct account *after = &parser->reading->profile->account;
    struct ledger *ledger = &parser->reading->ledger;
    for (unsigned kind = 0; kind < REC_COUNTER_SLOTS; kind++)
        ledger->mishaps[kind] = bounded_sum(ledger->mishaps[kind], header->mishaps[kind]);
    if (header->full != REC_FULL_NOT && header->full <= REC_FULL_MEMORY)
        ledger_enroll(ledger, ROLL_FULL + header->full, parser->program, 1);
    uint64_t resolution_ns = MIN(header->tick_ns, LONGEST_PERIOD_NS) + header->period_ns;
    ledger->resolution_ns = MAX(ledger->resolution_ns, resolution_ns);
    if (header->perf_errno > 0) {
        ledger->without_perf.error = header->perf_errno;
        ledger->without_perf.hz = header->hz;
        ledger->without_perf.signals += after->signals - before->signals;
        ledger->without_perf.sampled_ns += after->sampled_ns - before->sampled_ns;
    }
    if (parser->contents.threads->len > 0)
        ledger_add_granularity(ledger, header->granularity);
}

static void add_contents(struct parser *parser, bool is_live)
{
    const struct rec_header *header = parser->records.header;
    const struct contents *contents = &parser->contents;
    struct profile *profile = parser->reading->profile;
    const struct account before = profile->account;
    const struct rec_bytes *command = records_take_bytes(&parser->records, header->command);
    parser->program = intern_field(parser, header->program, sizeof header->program);
    parser->host = intern_field(parser, header->host, sizeof header->host);
    parser->command = command ? profile_string(profile, command->data) : parser->program;

    for (guint i = 0; i < contents->modules->len; i++)
        add_module(parser, contents->modules->pdata[i]);
    add_processes(parser, is_live);
    for (guint i = 0; i < contents->escapes->len; i++)
        add_escape(parser, contents->escapes->pdata[i]);
    add_header(parser, &before);
}

/* Closes `records`. `input` is their file if a period is read, and else NULL. */
static bool parse(struct reading *reading, struct records records, const struct input_file *input,
                  const char *name, bool is_live)
{
    g_autoptr(GHashTable) modules = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) threads = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) samples = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) locations = g_ptr_array_new();
    struct parser parser = {.reading = reading,
                            .input = input,
                            .records = records,
                            .modules = modules,
                            .processes = processes,
                            .threads = threads,
                            .samples = samples,
                            .labels = labels,
                            .locations = locations};
    contents_find(&parser.contents, &parser.records);
    for (guint i = 0; records.input && i < parser.contents.rings->len; i++) {
        struct rec_ring *ring = parser.contents.rings->pdata[i];
        snapshot_refresh_ring(input, ring, records_offset(&records, ring));
    }
    add_contents(&parser, is_live);

    /* In a live file, what is missing may only be newer than the copy. */
    if (is_live)
        ledger_enroll(&reading->ledger, ROLL_LIVE, parser.program, 1);
    if (parser.records.is_cut_short)
        ledger_enroll(&reading->ledger, ROLL_CUT_SHORT, name, 1);
    else if (parser.records.is_damaged && !is_live)
        ledger_enroll(&reading->ledger, ROLL_DAMAGED, name, 1);
    contents_clear(&parser.contents);
    records_close(&parser.records);
    return true;
}

static bool parse_copy(struct reading *reading, GBytes *bytes, const struct input_file *input,
                       const char *name, bool is_live, GError **error)
{
    size_t size;
    const void *data = g_bytes_get_data(bytes, &size);
    if (!check_header(data, size, name, error))
        return false;
    struct records records;
    records_open(&records, data, size);
    return parse(reading, records, input, name, is_live);
}

bool recording_parse(struct reading *reading, GBytes *bytes, const char *name, bool is_live,
                     GError **error)
{
    return parse_copy(reading, bytes, NULL, name, is_live, error);
}

bool recording_read(struct reading *reading, const struct input_file *input, GError **error)
{
    bool is_live = snapshot_is_live(input);
    if (reading->period) {
        struct records records;
        if (!records_open_file(&records, input, error))
            return false;
        if (!records.is_cut_short && check_header(records.header, input->size, input->path, NULL)) {
            if (is_live)
                snapshot_follow_date((struct rec_header *)records.header);
            return parse(reading, records, input, input->path, is_live);
        }
        records_close(&records);
    }
    g_autoptr(GBytes) bytes = snapshot_take(input, error);
    return bytes &&
           parse_copy(reading, bytes, reading->period ? input : NULL, input->path, is_live, error);
}
