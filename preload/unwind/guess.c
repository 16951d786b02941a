#include "unwind/guess.h"

#define WORD sizeof(uint64_t)
#define MOST_SCANNED_WORDS 64
#define LARGEST_FRAME (UINT64_C(1) << 20)
#define LARGEST_FUNCTION (UINT64_C(16) << 10)
#define CONFIRMING_STEPS 3

/* Tells what kind of call, if any, would return to `address`. */
static enum cpu_call call_before(uint64_t address, uint64_t *target)
{
    if (address < sys_page_size || address >> REC_ADDRESS_BITS)
        return CPU_NO_CALL;
    const struct mapping *mapping = modules_find(address - 1);
    bool is_readable =
        mapping ? image_segment(&mapping->image, address - CPU_CALL_SIZE, PF_R | PF_X) != NULL
                : sys_can_read(address - WORD);
    return is_readable ? cpu_call_before(address, target) : CPU_NO_CALL;
}

bool guess_follows_call(uint64_t address)
{
    uint64_t target;
    return call_before(address, &target) != CPU_NO_CALL;
}

/* A frame pointer addresses the caller's frame pointer, with the return address above it. */
static bool follow_frame_pointer(const struct frame *frame, struct memory *memory,
                                 struct frame *caller)
{
    uint64_t sp = frame->registers.value[CPU_SP], fp = frame->registers.value[CPU_FP];
    uint64_t saved_fp, pc;
    if (fp % WORD != 0 || fp - sp > LARGEST_FRAME || !memory_read(memory, fp, &saved_fp) ||
        !memory_read(memory, fp + WORD, &pc))
        return false;
    pc = cpu_strip_signature(pc);
    *caller = frame_of_caller(pc, fp + 2 * WORD, saved_fp);
    return guess_follows_call(pc);
}

/* Whether the tables lead on from `frame`, each time to just after a call. From a stale return
 * address, they soon lead elsewhere. */
static bool tables_confirm(struct frame frame, struct memory *memory)
{
    for (unsigned steps = 0; steps < CONFIRMING_STEPS; steps++) {
        enum step step = step_by_cfi(&frame, memory);
        if (step != STEP_TAKEN)
            return step != STEP_FAILED && steps > 0;
        if (!guess_follows_call(frame.registers.pc))
            return false;
    }
    return true;
}

/* Code that keeps no frame pointer has its return address somewhere above SP, among dead values
 * that look much the same. A frame pointer is then its caller's, and would skip a frame. */
static bool scan_stack(struct frame *frame, struct memory *memory, bool has_frame_pointer)
{
    uint64_t sp = frame->registers.value[CPU_SP], fp = frame->registers.value[CPU_FP];
    uint64_t end = min_of(sp + MOST_SCANNED_WORDS * WORD, has_frame_pointer ? fp : UINT64_MAX);
    uint64_t pc, target = 0;
    for (uint64_t slot = sp; slot < end && memory_read(memory, slot, &pc); slot += WORD) {
        enum cpu_call call = modules_find(pc - 1) ? call_before(pc, &target) : CPU_NO_CALL;
        if (call == CPU_NO_CALL)
            continue;
        bool is_on_top = slot == sp && frame->is_interrupted;
        bool calls_here =
            call == CPU_DIRECT_CALL && frame_address(frame) - target < LARGEST_FUNCTION;
        struct frame caller = frame_of_caller(pc, slot + WORD, fp);
        if ((is_on_top && calls_here) ||
            ((is_on_top || calls_here || !has_frame_pointer) && tables_confirm(caller, memory))) {
            *frame = caller;
            return true;
        }
    }
    return false;
}

bool guess_caller(struct frame *frame, struct memory *memory)
{
    struct frame caller;
    bool has_frame_pointer = follow_frame_pointer(frame, memory, &caller);
    /* Code that makes calls, and finds a frame record at FP, is taken to have put it there. */
    if ((frame->is_interrupted || !has_frame_pointer) &&
        scan_stack(frame, memory, has_frame_pointer))
        return true;
    if (has_frame_pointer)
        *frame = caller;
    return has_frame_pointer;
}
