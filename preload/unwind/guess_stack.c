/* Guesses where calls push the return address on the stack. */
#include "unwind/guess.h"

#if !CPU_HAS_LINK_REGISTER

#include "unwind/clues.h"

#define MOST_SCANNED_WORDS 64

/* The callee may have pushed FP and put it to other use. Tries each word below the caller's SP. */
static bool find_pushed_fp(struct frame *caller, uint64_t sp, struct memory *memory)
{
    uint64_t *value = caller->registers.value;
    for (uint64_t slot = value[CPU_SP] - 2 * WORD; slot >= sp; slot -= WORD)
        if (memory_read(memory, slot, &value[CPU_FP]) &&
            value[CPU_FP] - value[CPU_SP] < LARGEST_FRAME &&
            clues_ask_tables(*caller, memory) == CONFIRMED)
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

/* Whether the target of this direct call begins by lowering SP by `depth`. */
static bool prologue_fits(uint64_t return_address, uint64_t depth, struct memory *memory)
{
    uint64_t target = clues_call_target(return_address, memory);
    return clues_can_read_code(target, CPU_PROLOGUE_SIZE) && cpu_prologue_depth(target) == depth;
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
    struct scan scan = {.finding = NOTHING};
    for (uint64_t slot = sp; slot < end && memory_read(memory, slot, &pc); slot += WORD) {
        enum aim aim = modules_find(pc - 1) ? clues_aim_of(pc, frame, memory) : NO_CALL;
        if (aim == NO_CALL)
            continue;
        bool is_on_top = slot == sp && frame->is_interrupted;
        struct frame caller = frame_of_caller(pc, slot + WORD, fp);
        if (is_on_top && aim == HERE)
            return (struct scan){CERTAIN, caller};
        enum verdict verdict = clues_ask_tables(caller, memory);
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
    if (scan.finding != CERTAIN || clues_aim_of(scan.caller.registers.pc, frame, memory) != HERE)
        return false;
    *frame = scan.caller;
    return true;
}

bool guess_caller(struct frame *frame, struct memory *memory)
{
    struct frame by_record;
    bool has_record = clues_follow_frame_pointer(frame, memory, &by_record);
    /* Generated code that makes calls, and was called by more of its kind, keeps frame pointers. */
    if (has_record && !frame->is_interrupted && !modules_find(frame_address(&by_record))) {
        *frame = by_record;
        return true;
    }
    if (!has_record && clues_leave_system_stack(frame, memory, &by_record)) {
        *frame = by_record;
        return true;
    }
    /* The record at FP may be that of a caller, and would then skip it. */
    enum aim record = has_record ? clues_aim_of(by_record.registers.pc, frame, memory) : NO_CALL;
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

#endif
