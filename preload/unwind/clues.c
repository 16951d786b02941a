#include "unwind/clues.h"

#include "unwind/guess.h"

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
    return call_before(address, &target) != CPU_NO_CALL || cpu_is_trampoline(address);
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
    uint64_t lowest = value[CPU_SP] - (CPU_HAS_LINK_REGISTER ? WORD : 0); /* Go's start below SP */
    return value[CPU_FP] - lowest <= LARGEST_FRAME && read_record(frame, memory, caller);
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

bool clues_follow_frame_pointer(const struct frame *frame, struct memory *memory,
                                struct frame *caller)
{
    return read_near_record(frame, memory, caller) &&
           (guess_follows_call(caller->registers.pc) || is_interpreted(*caller, memory));
}

bool clues_leave_system_stack(const struct frame *frame, struct memory *memory,
                              struct frame *caller)
{
    const struct mapping *mapping = modules_find(frame_address(frame));
    return !frame->is_interrupted && mapping && image_is_go(&mapping->image) &&
           read_record(frame, memory, caller) && modules_find(frame_address(caller)) == mapping &&
           guess_follows_call(caller->registers.pc);
}

/* On AArch64 makecontext clears FP, and has a fiber return to the very start of a function. */
static bool starts_fiber(const struct frame *frame)
{
    struct fde fde;
    return CPU_HAS_LINK_REGISTER && !frame->is_interrupted && frame->registers.value[CPU_FP] == 0 &&
           clues_find_fde(frame->registers.pc, &fde) && fde.start == frame->registers.pc;
}

bool guess_is_outermost(const struct frame *frame, struct memory *memory)
{
    if (starts_fiber(frame))
        return true;
    struct frame caller;
    const struct mapping *mapping = modules_find(frame_address(frame));
    return mapping && read_near_record(frame, memory, &caller) &&
           caller.registers.value[CPU_FP] == 0 && !guess_follows_call(caller.registers.pc) &&
           modules_find(frame_address(&caller)) == mapping;
}

enum verdict clues_ask_tables(struct frame frame, struct memory *memory)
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

bool clues_find_fde(uint64_t address, struct fde *fde)
{
    const struct mapping *mapping = modules_find(address);
    return mapping && eh_frame_find(&mapping->image, mapping->eh_frame_hdr, address, fde);
}

/* The start of the function that holds `address`; 0 if no table says. */
static uint64_t function_of(uint64_t address)
{
    struct fde fde;
    return clues_find_fde(address, &fde) ? fde.start : 0;
}

bool clues_can_read_code(uint64_t address, uint64_t size)
{
    return modules_find(address) && sys_can_read(address) && sys_can_read(address + size - WORD);
}

static uint64_t past_stub(uint64_t target, struct memory *memory)
{
    if (clues_can_read_code(target, CPU_STUB_SIZE)) {
        uint64_t pointer = cpu_stub_pointer(target);
        if (pointer)
            memory_read(memory, pointer, &target);
    }
    return target;
}

uint64_t clues_call_target(uint64_t return_address, struct memory *memory)
{
    uint64_t target = 0;
    call_before(return_address, &target);
    return past_stub(target, memory);
}

enum aim clues_aim_of(uint64_t return_address, const struct frame *callee, struct memory *memory)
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
