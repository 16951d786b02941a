#include "unwind/guess.h"

#include "unwind/eh_frame.h"

#define WORD sizeof(uint64_t)
#define MOST_SCANNED_WORDS 64
#define LARGEST_FRAME (UINT64_C(1) << 20)
#define LARGEST_FUNCTION (UINT64_C(16) << 10)
#define CONFIRMING_STEPS 3
#define CONVINCING_RECORDS 16

/* Tells what kind of call, if any, would return to `address`. */
static enum cpu_call call_before(uint64_t address, uint64_t *target)
{
    if (address < sys_page_size || address >> REC_ADDRESS_BITS)
        return CPU_NO_CALL;
    if (sys_can_read(address - WORD))
        return cpu_call_before(address, WORD, target);
    /* Generated code may make a call within the first bytes of its mapping. */
    unsigned room = (unsigned)(address & (sys_page_size - 1));
    return room < WORD && sys_can_read(address - room) ? cpu_call_before(address, room, target)
                                                       : CPU_NO_CALL;
}

bool guess_follows_call(uint64_t address)
{
    uint64_t target;
    return call_before(address, &target) != CPU_NO_CALL;
}

/* A frame pointer addresses the caller's frame pointer, with the return address above it. */
static bool read_record(const struct frame *frame, struct memory *memory, struct frame *caller)
{
    uint64_t fp = frame->registers.value[CPU_FP], saved_fp, pc;
    if (fp % WORD != 0 || !memory_read(memory, fp, &saved_fp) ||
        !memory_read(memory, fp + WORD, &pc))
        return false;
    *caller = frame_of_caller(cpu_strip_signature(pc), fp + 2 * WORD, saved_fp);
    return true;
}

static bool read_near_record(const struct frame *frame, struct memory *memory, struct frame *caller)
{
    const uint64_t *value = frame->registers.value;
    return value[CPU_FP] - value[CPU_SP] <= LARGEST_FRAME && read_record(frame, memory, caller);
}

/* The JVM's interpreter pushes return addresses that follow no call. Its records are believed if
 * they lead on, up the stack, to a module's call or for long. */
static bool is_interpreted(struct frame frame, struct memory *memory)
{
    if (modules_find(frame_address(&frame)) || !sys_can_read(frame.registers.pc))
        return false;
    for (unsigned records = 0; records < CONVINCING_RECORDS; records++) {
        if (!read_near_record(&frame, memory, &frame))
            return false;
        if (modules_find(frame_address(&frame)))
            return guess_follows_call(frame.registers.pc);
    }
    return true;
}

static bool follow_frame_pointer(const struct frame *frame, struct memory *memory,
                                 struct frame *caller)
{
    return read_near_record(frame, memory, caller) &&
           (guess_follows_call(caller->registers.pc) || is_interpreted(*caller, memory));
}

/* Go runs C and its own runtime on the thread's stack, and leaves FP on the goroutine's. */
static bool leaves_system_stack(const struct frame *frame, struct memory *memory,
                                struct frame *caller)
{
    const struct mapping *mapping = modules_find(frame_address(frame));
    return !frame->is_interrupted && mapping && image_is_go(&mapping->image) &&
           read_record(frame, memory, caller) && modules_find(frame_address(caller)) == mapping &&
           guess_follows_call(caller->registers.pc);
}

bool guess_is_outermost(const struct frame *frame, struct memory *memory)
{
    struct frame caller;
    const struct mapping *mapping = modules_find(frame_address(frame));
    return mapping && read_near_record(frame, memory, &caller) &&
           caller.registers.value[CPU_FP] == 0 && !guess_follows_call(caller.registers.pc) &&
           modules_find(frame_address(&caller)) == mapping;
}

enum verdict {
    REFUTED,
    UNTESTED,
    CONFIRMED
};

/* Whether the tables lead on from `frame`, each time to just after a call. From a stale return
 * address, they soon lead elsewhere, unless its whole frame is intact. */
static enum verdict ask_tables(struct frame frame, struct memory *memory)
{
    for (unsigned steps = 0; steps < CONFIRMING_STEPS; steps++) {
        enum step step = step_by_cfi(&frame, memory);
        if (step == STEP_NO_CFI && steps == 0)
            return UNTESTED;
        if (step != STEP_TAKEN)
            return step != STEP_FAILED && steps > 0 ? CONFIRMED : REFUTED;
        if (frame.is_interrupted)
            break;
        if (!guess_follows_call(frame.registers.pc))
            return REFUTED;
    }
    return CONFIRMED;
}

/* The callee may have pushed FP and put it to other use. Tries each word below the caller's SP. */
static bool find_pushed_fp(struct frame *caller, uint64_t sp, struct memory *memory)
{
    uint64_t *value = caller->registers.value;
    for (uint64_t slot = value[CPU_SP] - 2 * WORD; slot >= sp; slot -= WORD)
        if (memory_read(memory, slot, &value[CPU_FP]) &&
            value[CPU_FP] - value[CPU_SP] < LARGEST_FRAME &&
            ask_tables(*caller, memory) == CONFIRMED)
            return true;
    return false;
}

/* Whether the record at FP could belong to `frame` or to one of its callers. */
static bool may_own_record(struct frame frame, struct memory *memory)
{
    uint64_t fp = frame.registers.value[CPU_FP];
    for (unsigned steps = 0; steps < MOST_SCANNED_WORDS; steps++) {
        struct frame without_fp = frame;
        without_fp.registers.known &= ~CPU_REGISTER(CPU_FP);
        enum step step = step_by_cfi(&frame, memory);
        if (step != STEP_TAKEN)
            return step == STEP_NO_CFI;
        if (frame.registers.value[CPU_SP] > fp)
            return step_by_cfi(&without_fp, memory) == STEP_FAILED;
    }
    return true;
}

/* The start of the function that holds `address`; 0 if no table says. */
static uint64_t function_of(uint64_t address)
{
    const struct mapping *mapping = modules_find(address);
    struct fde fde;
    return mapping && eh_frame_find(&mapping->image, mapping->eh_frame_hdr, address, &fde)
               ? fde.start
               : 0;
}

static bool can_read_code(uint64_t address, uint64_t size)
{
    return modules_find(address) && sys_can_read(address) && sys_can_read(address + size - WORD);
}

static uint64_t past_stub(uint64_t target, struct memory *memory)
{
    if (can_read_code(target, CPU_STUB_SIZE)) {
        uint64_t pointer = cpu_stub_pointer(target);
        if (pointer)
            memory_read(memory, pointer, &target);
    }
    return target;
}

/* Where a call leads, as seen from the function whose caller is wanted. */
enum aim {
    NO_CALL,
    HERE,
    ANYWHERE,
    ELSEWHERE, /* so it has returned, or its target went on here by a tail call */
};

static enum aim aim_of(uint64_t return_address, const struct frame *callee, struct memory *memory)
{
    uint64_t target = 0, address = frame_address(callee);
    enum cpu_call call = call_before(return_address, &target);
    if (call != CPU_DIRECT_CALL)
        return call == CPU_NO_CALL ? NO_CALL : ANYWHERE;
    target = past_stub(target, memory);
    if (function_of(target) != function_of(address))
        return ELSEWHERE;
    return address - target < LARGEST_FUNCTION ? HERE : ELSEWHERE;
}

/* Whether the target of this direct call begins by lowering SP by `depth`. */
static bool prologue_fits(uint64_t return_address, uint64_t depth, struct memory *memory)
{
    uint64_t target = 0;
    call_before(return_address, &target);
    target = past_stub(target, memory);
    return can_read_code(target, CPU_PROLOGUE_SIZE) && cpu_prologue_depth(target) == depth;
}

/* What lies on the stack above SP. */
struct scan {
    enum {
        NOTHING,
        UNLIKELY,
        UNKNOWN,
        LIKELY,
        CERTAIN
    } finding;
    struct frame caller; /* if likely or certain */
};

/* Code that keeps no frame pointer has its return address somewhere above SP, among dead ones that
 * look much the same. To pass over the real one would drop a frame, so after one that may be real,
 * only a call that leads here will do. */
static struct scan scan_stack(const struct frame *frame, struct memory *memory, bool has_record)
{
    uint64_t sp = frame->registers.value[CPU_SP], fp = frame->registers.value[CPU_FP], pc;
    uint64_t end = min_of(sp + MOST_SCANNED_WORDS * WORD, has_record ? fp : UINT64_MAX);
    struct scan scan = {NOTHING};
    for (uint64_t slot = sp; slot < end && memory_read(memory, slot, &pc); slot += WORD) {
        enum aim aim = modules_find(pc - 1) ? aim_of(pc, frame, memory) : NO_CALL;
        if (aim == NO_CALL)
            continue;
        bool is_on_top = slot == sp && frame->is_interrupted;
        struct frame caller = frame_of_caller(pc, slot + WORD, fp);
        if (is_on_top && aim == HERE)
            return (struct scan){CERTAIN, caller};
        enum verdict verdict = ask_tables(caller, memory);
        if (aim == HERE && verdict != REFUTED && prologue_fits(pc, slot - sp, memory))
            return (struct scan){CERTAIN, caller};
        if (scan.finding == UNKNOWN)
            continue;
        if (verdict == REFUTED && aim == HERE && !has_record && find_pushed_fp(&caller, sp, memory))
            verdict = CONFIRMED;
        if (verdict == CONFIRMED && (aim == HERE || (aim == ANYWHERE && is_on_top)))
            return (struct scan){CERTAIN, caller};
        if (verdict == UNTESTED && (!has_record || (is_on_top && aim == ANYWHERE)))
            scan.finding = UNKNOWN;
        if (verdict == CONFIRMED && scan.finding == NOTHING &&
            (!has_record || may_own_record(caller, memory)))
            scan = (struct scan){aim == ANYWHERE ? LIKELY : UNLIKELY, caller};
    }
    return scan;
}

bool guess_direct_caller(struct frame *frame, struct memory *memory)
{
    struct scan scan = scan_stack(frame, memory, false);
    if (scan.finding != CERTAIN || aim_of(scan.caller.registers.pc, frame, memory) != HERE)
        return false;
    *frame = scan.caller;
    return true;
}

bool guess_caller(struct frame *frame, struct memory *memory)
{
    struct frame by_record;
    bool has_record = follow_frame_pointer(frame, memory, &by_record);
    /* Generated code that makes calls, and was called by more of its kind, keeps frame pointers. */
    if (has_record && !frame->is_interrupted && !modules_find(frame_address(&by_record))) {
        *frame = by_record;
        return true;
    }
    if (!has_record && leaves_system_stack(frame, memory, &by_record)) {
        *frame = by_record;
        return true;
    }
    /* The record at FP may be that of a caller, and would then skip it. */
    enum aim record = has_record ? aim_of(by_record.registers.pc, frame, memory) : NO_CALL;
    struct scan scan = scan_stack(frame, memory, has_record);
    if (scan.finding == CERTAIN || (scan.finding == LIKELY && (!has_record || record == ELSEWHERE)))
        *frame = scan.caller;
    else if (has_record && (record == HERE || scan.finding == NOTHING ||
                            (scan.finding == UNLIKELY && record == ANYWHERE)))
        *frame = by_record;
    else
        return false;
    return true;
}
