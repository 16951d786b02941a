#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "read/recording.h"

#define MS UINT64_C(1000000)
#define RING_CAPACITY (4096 - sizeof(struct rec_ring))
#define AT(type, offset) ((struct type *)(void *)((char *)file + (offset)))
#define HEADER AT(rec_header, 0)

/* The recording under test: one process of 100 ms, with 60 periods at 0x1100 and 40 at 0x1200. */
static uint64_t file[2048];
static struct rec_process *process;
static struct rec_thread *thread;
static struct rec_stack *hot, *cold;
static struct rec_ring *ring;
static struct profile *profile;

static rec_offset offset_of(const void *record)
{
    return (rec_offset)((const char *)record - (const char *)file);
}

static void *allocate(size_t size)
{
    void *record = (char *)file + HEADER->used;
    HEADER->used += (size + REC_ALIGN - 1) / REC_ALIGN * REC_ALIGN;
    return record;
}

static void publish(rec_offset *list, rec_offset *next, const void *record)
{
    *next = *list;
    *list = offset_of(record);
}

static rec_offset add_text(const char *text)
{
    struct rec_bytes *bytes = allocate(sizeof *bytes + strlen(text) + 1);
    bytes->size = (uint32_t)strlen(text);
    memcpy(bytes->data, text, bytes->size);
    return offset_of(bytes);
}

static struct rec_process *add_process(uint64_t before_ms, uint64_t after_ms)
{
    struct rec_process *added = allocate(sizeof *added);
    *added = (struct rec_process){.pid = 100,
                                  .start_ns = 5000 * MS + offset_of(added),
                                  .end_ns = 6000 * MS,
                                  .at_start.user = before_ms * MS,
                                  .usage.user = after_ms * MS,
                                  .state = REC_EXITED,
                                  .is_forked = HEADER->processes != 0};
    publish(&HEADER->processes, &added->next, added);
    return added;
}

static void add_module(const char *name)
{
    rec_offset path = add_text(name);
    struct rec_module *module = allocate(sizeof *module + sizeof(struct rec_segment));
    *module = (struct rec_module){.id = (uint16_t)++HEADER->last_module_id,
                                  .build_id_size = 2,
                                  .build_id = {0xab, 0x01},
                                  .path = path,
                                  .segment_count = 1};
    module->segments[0] = (struct rec_segment){0x1000, 0x1000, 0x1000};
    publish(&HEADER->modules, &module->next, module);
}

static struct rec_stack *add_stack(uint64_t leaf, uint64_t periods, rec_offset *slot)
{
    struct rec_stack *stack = allocate(sizeof *stack + 2 * sizeof(rec_frame));
    *stack = (struct rec_stack){.periods = periods, .key.depth = 2};
    stack->frames[0] = REC_FRAME(1, leaf);
    stack->frames[1] = REC_FRAME(1, 0x1000);
    publish(&thread->stacks, &stack->next, stack);
    *slot = thread->stacks;
    thread->samples += periods;
    return stack;
}

static void push_entry(uint32_t periods)
{
    uint32_t size = sizeof(struct rec_sample) + sizeof(rec_frame);
    uint64_t until_end = RING_CAPACITY - ring->head % RING_CAPACITY;
    ring->head += until_end < size ? until_end : 0;
    struct rec_sample *entry = (void *)(ring->data + ring->head % RING_CAPACITY);
    *entry = (struct rec_sample){size, periods, 5500 * MS, {.depth = 1}};
    entry->frames[0] = REC_FRAME(1, 0x1300);
    ring->head += size;
}

static void add_moments(uint64_t offered)
{
    struct rec_moment *moments = allocate(REC_TIMELINE_CHUNK_SLOTS(0) * sizeof *moments);
    HEADER->timeline = (struct rec_timeline){offered, {offset_of(moments)}};
    for (unsigned i = 0; i < 10; i++)
        moments[i] = (struct rec_moment){(5000 + i) * MS, 1, offset_of(i < 6 ? hot : cold)};
}

static void add_escape(const char *path, enum rec_escape_reason reason)
{
    struct rec_escape *escape = allocate(sizeof *escape);
    *escape = (struct rec_escape){.path = add_text(path), .reason = reason, .count = 1};
    publish(&HEADER->escapes, &escape->next, escape);
}

static int build(void **state)
{
    (void)state;
    memset(file, 0, sizeof file);
    *HEADER = (struct rec_header){.magic = REC_MAGIC,
                                  .version = REC_VERSION,
                                  .header_size = sizeof *HEADER,
                                  .hz = 1000,
                                  .max_depth = 512,
                                  .rank = -1,
                                  .period_ns = MS,
                                  .tick_ns = 4 * MS,
                                  .granularity = 16,
                                  .run = 4000 * MS,
                                  .start_ns = 5000 * MS,
                                  .start_realtime_ns = 9000 * MS,
                                  .program = "app",
                                  .used = sizeof *HEADER};
    process = add_process(1, 101);
    HEADER->command = add_text("app --fast");
    thread = allocate(sizeof *thread);
    *thread =
        (struct rec_thread){.process = HEADER->processes, .tid = 100, .name = "sixteen letters!"};
    publish(&process->threads, &thread->next, thread);
    ring = allocate(sizeof *ring + RING_CAPACITY);
    *ring = (struct rec_ring){.owner = offset_of(thread), .capacity = RING_CAPACITY};
    publish(&HEADER->rings, &ring->next, ring);
    add_module("/bin/app");
    hot = add_stack(0x1100, 60, &thread->trie[3]);
    cold = add_stack(0x1200, 40, &hot->trie[5]);
    return 0;
}

/* Parses a copy of exactly `size` bytes, so that a sanitizer sees any read past them. */
static bool parse_first(size_t size, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new(file, size);
    struct reading reading;
    reading_begin(&reading, NULL);
    bool is_parsed = recording_parse(&reading, bytes, "app.stipple", false, error);
    profile_free(profile);
    profile = reading_end(&reading);
    return is_parsed;
}

static struct account *parse(void)
{
    assert_true(parse_first(HEADER->used, NULL));
    return &profile->account;
}

static bool has_note(const char *words)
{
    for (guint i = 0; i < profile->account.notes->len; i++)
        if (strstr(profile->account.notes->pdata[i], words))
            return true;
    return false;
}

static const struct sample *sample_at(guint index)
{
    assert_in_range(index + 1, 1, profile->samples->len);
    return profile->samples->pdata[index];
}

static const char *root_of(guint index)
{
    const struct stack *stack = sample_at(index)->stack;
    return stack->locations[stack->depth - 1]->module->name;
}

#define TEST(name) static void name(G_GNUC_UNUSED void **state)

TEST(reads_a_clean_recording_without_notes)
{
    const struct account *account = parse();
    assert_int_equal(account->notes->len, 0);
    assert_int_equal(account->sampled_ns, 100 * MS);
    assert_int_equal(account->cpu_ns, 101 * MS);
    assert_int_equal(account->signals, 100);
    assert_int_equal(profile->granularity, 16);
    const struct sample *sample = sample_at(0);
    assert_int_equal(sample->weight.periods, 60);
    assert_int_equal(sample->stack->locations[0]->address, 0x1100);
    assert_string_equal(sample->stack->locations[0]->module->build_id, "ab01");
    assert_string_equal(root_of(0), "app");
    assert_string_equal(sample->thread->name, "sixteen letters!");
    assert_string_equal(sample->thread->process->command, "app --fast");
    assert_int_equal(sample->thread->process->end_ns, 10000 * MS);
}

TEST(adds_ring_entries_across_the_wrap)
{
    ring->head = ring->tail = 3 * RING_CAPACITY - 40;
    push_entry(1);
    push_entry(2);
    assert_int_equal(parse()->signals, 102);
    assert_int_equal(sample_at(2)->weight.ns, 3 * MS);
    assert_int_equal(profile->moments->len, 2);
    assert_false(has_note("Damaged"));
}

TEST(marks_cut_stacks_unless_only_counters_were_asked_for)
{
    hot->key.end = REC_END_DEPTH;
    cold->key.end = REC_END_NO_CFI;
    parse();
    assert_string_equal(root_of(0), "[stack cut at depth]");
    assert_string_equal(root_of(1), "[no unwind info]");
    assert_true(has_note("STIPPLE_DEPTH") && has_note("unwind tables"));
    HEADER->max_depth = 1;
    assert_int_equal(parse()->notes->len, 0);
    assert_string_equal(root_of(0), "app");
}

TEST(names_the_option_that_mends_cut_stacks_in_a_jvm)
{
    cold->key.end = REC_END_NO_CFI;
    parse();
    assert_false(has_note("-XX:+PreserveFramePointer"));
    add_module("/jdk/lib/server/libjvm.so");
    parse();
    assert_true(has_note("-XX:+PreserveFramePointer"));
    cold->key.end = REC_END_ENTRY;
    assert_int_equal(parse()->notes->len, 0);
}

TEST(does_not_call_lost_time_unlabelled_where_labels_are_in_use)
{
    thread->losses[REC_LOSS_RECORDING_FULL] = 7;
    parse();
    assert_null(sample_at(2)->label);
    hot->key.label = add_text("GET /");
    parse();
    assert_string_equal(sample_at(2)->label, "[label not recorded]");
}

TEST(shows_losses_but_not_pauses_as_samples)
{
    thread->losses[REC_LOSS_RING_FULL] = 7;
    thread->losses[REC_LOSS_PAUSED] = 500;
    HEADER->losses[REC_LOSS_RECORDING_FULL] = 3;
    process->usage.user += 510 * MS;
    assert_int_equal(parse()->lost_periods, 10);
    assert_int_equal(profile_total(profile).ns, 110 * MS);
    assert_string_equal(root_of(2), "[lost: ring full]");
    assert_true(has_note("500 ms of CPU time (82%) ran while sampling was paused"));
    assert_false(has_note("in no sample"));
}

TEST(keeps_code_outside_every_module)
{
    cold->frames[0] = REC_FRAME(0, 0x7f0000001000);
    parse();
    assert_int_equal(sample_at(1)->stack->locations[0]->module->kind, MODULE_ANONYMOUS);
    assert_int_equal(sample_at(1)->stack->locations[0]->module->pid, 100);
    assert_true(has_note("(40%) was spent outside"));
}

TEST(scales_only_a_reservoir)
{
    add_moments(10);
    parse();
    assert_int_equal(g_array_index(profile->moments, struct moment, 9).weight.ns, MS);
    assert_int_equal(g_array_index(profile->moments, struct moment, 9).time_ns, 9009 * MS);
    HEADER->timeline.offered = 100;
    parse();
    assert_int_equal(g_array_index(profile->moments, struct moment, 9).weight.ns, 10 * MS);
}

TEST(takes_the_larger_bound_on_cpu_time)
{
    add_process(0, 50);
    assert_int_equal(parse()->cpu_ns, 151 * MS);
    process->at_start.children = 1000 * MS;
    process->usage.children = 1200 * MS;
    assert_int_equal(parse()->cpu_ns, 301 * MS);
    assert_true(has_note("201 ms of CPU time (67%) is in no sample"));
    assert_int_equal(profile->processes->len, 1);
}

TEST(charges_the_loading_of_children_to_a_marker)
{
    struct rec_process *shell = add_process(3, 3), *compiler = add_process(8, 8);
    shell->pid = compiler->pid = 101;
    shell->state = REC_EXECED;
    add_process(2, 2)->pid = 101; /* the PID is used again */
    assert_int_equal(parse()->sampled_ns, 110 * MS);
    assert_int_equal(profile->account.cpu_ns, 111 * MS);
    assert_string_equal(root_of(3), "[exec and dynamic loading]");
    assert_int_equal(sample_at(3)->weight.periods, 5);
    assert_int_equal(sample_at(3)->thread->process->pid, 101);
    add_process(5000, 5000)->pid = 102;
    assert_int_equal(parse()->loading_ns, 10 * MS);
}

TEST(adds_up_loadings_shorter_than_a_period)
{
    for (int32_t pid = 101; pid <= 110; pid++) {
        struct rec_process *child = add_process(0, 0);
        child->pid = pid;
        child->at_start.system = child->usage.system = 4 * MS / 10;
    }
    assert_int_equal(parse()->loading_ns, 4 * MS);
}

TEST(counts_a_killed_process_as_at_least_its_samples)
{
    process->state = REC_RUNNING;
    process->usage = process->at_start;
    assert_int_equal(parse()->cpu_ns, 101 * MS);
    assert_true(has_note("Ended without libc's exit: app."));
}

TEST(explains_what_went_wrong)
{
    add_escape("/bin/busybox", REC_ESCAPE_STATIC);
    HEADER->full = REC_FULL_DISK;
    HEADER->mishaps[REC_MISHAP_SIGNAL_LENT] = 2;
    HEADER->perf_errno = 13;
    assert_int_equal(parse()->notes->len, 3);
    assert_true(has_note("/bin/busybox. A statically") && has_note("disk") &&
                has_note("STIPPLE_SIGNAL"));
    thread->samples = 25;
    parse();
    assert_true(has_note("250 Hz rather than 1000 Hz") && has_note("perf_event_paranoid"));
}

TEST(refuses_a_newer_version_by_name)
{
    g_autoptr(GError) error = NULL;
    HEADER->version = 77;
    assert_false(parse_first(HEADER->used, &error));
    assert_non_null(strstr(error->message, "version 77"));
}

TEST(ends_cycles_and_refuses_impossible_counts)
{
    hot->next = offset_of(cold);
    assert_int_equal(parse()->sampled_ns, 100 * MS);
    assert_true(has_note("Damaged"));
    hot->next = 0;
    cold->periods = UINT64_MAX / 2;
    assert_int_equal(parse()->sampled_ns, 60 * MS);
    assert_true(has_note("Damaged"));
}

TEST(gives_all_that_is_left_at_every_cut)
{
    size_t hot_end = offset_of(cold), cold_end = HEADER->used;
    add_module("/bin/app");
    add_process(0, 1);
    for (size_t size = 0; size < HEADER->used; size++) {
        assert_int_equal(parse_first(size, NULL), size >= sizeof *HEADER);
        assert_int_equal(has_note("Cut short"), size >= sizeof *HEADER);
        assert_int_equal(profile_total(profile).periods,
                         (size >= hot_end) * 60 + (size >= cold_end) * 40);
        if (size >= hot_end)
            assert_string_equal(root_of(0), "app");
    }
}

static uint32_t hostile_word(GRand *random)
{
    uint32_t words[] = {0,
                        UINT32_MAX,
                        g_rand_int(random),
                        g_rand_int(random) % 32,
                        g_rand_int(random) % sizeof file & ~7u,
                        offset_of(hot),
                        offset_of(thread)};
    return words[g_rand_int(random) % G_N_ELEMENTS(words)];
}

TEST(keeps_its_account_whatever_is_corrupted)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned round = 0; round < 20000; round++) {
        build(NULL);
        push_entry(1);
        add_moments(100);
        add_escape("/bin/su", REC_ESCAPE_SETUID);
        size_t size = HEADER->used, idle = offset_of(ring) + 128, idle_size = 4096 - 128;
        for (unsigned i = 0; i <= round % 8; i++) {
            uint32_t word = hostile_word(random);
            size_t at = g_rand_int(random) % (size - idle_size) & ~(size_t)3;
            memcpy((char *)file + at + (at >= idle ? idle_size : 0), &word, sizeof word);
        }
        parse_first(round % 4 ? size : size - g_rand_int(random) % 512, NULL);
        struct weight total = profile_total(profile);
        assert_int_equal(total.ns, profile->account.sampled_ns + profile->account.lost_ns);
        assert_in_range(total.ns, total.periods, MOST_WEIGHT);
        assert_in_range(profile->account.signals, 0, total.periods);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(reads_a_clean_recording_without_notes, build),
        cmocka_unit_test_setup(adds_ring_entries_across_the_wrap, build),
        cmocka_unit_test_setup(marks_cut_stacks_unless_only_counters_were_asked_for, build),
        cmocka_unit_test_setup(names_the_option_that_mends_cut_stacks_in_a_jvm, build),
        cmocka_unit_test_setup(does_not_call_lost_time_unlabelled_where_labels_are_in_use, build),
        cmocka_unit_test_setup(shows_losses_but_not_pauses_as_samples, build),
        cmocka_unit_test_setup(keeps_code_outside_every_module, build),
        cmocka_unit_test_setup(scales_only_a_reservoir, build),
        cmocka_unit_test_setup(takes_the_larger_bound_on_cpu_time, build),
        cmocka_unit_test_setup(charges_the_loading_of_children_to_a_marker, build),
        cmocka_unit_test_setup(adds_up_loadings_shorter_than_a_period, build),
        cmocka_unit_test_setup(counts_a_killed_process_as_at_least_its_samples, build),
        cmocka_unit_test_setup(explains_what_went_wrong, build),
        cmocka_unit_test_setup(refuses_a_newer_version_by_name, build),
        cmocka_unit_test_setup(ends_cycles_and_refuses_impossible_counts, build),
        cmocka_unit_test_setup(gives_all_that_is_left_at_every_cut, build),
        cmocka_unit_test(keeps_its_account_whatever_is_corrupted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
