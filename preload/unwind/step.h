/* The general step from a frame to its caller: any row of the tables, any register, no cache.
 * Handler-safe. */
#ifndef STIPPLE_STEP_H
#define STIPPLE_STEP_H

#include "store/modules.h"
#include "unwind/memory.h"

struct frame {
    struct cpu_registers registers;
    bool is_interrupted; /* its PC is the next instruction to run, and not a return address */
};

/* An address inside the instruction that the frame is running. */
static inline uint64_t frame_address(const struct frame *frame)
{
    return frame->registers.pc - !frame->is_interrupted;
}

/* A frame of which only these three are known. */
static inline struct frame frame_of_caller(uint64_t pc, uint64_t sp, uint64_t fp)
{
    struct frame frame = {
        .registers = {.pc = pc, .known = CPU_REGISTER(CPU_SP) | CPU_REGISTER(CPU_FP)}};
    frame.registers.value[CPU_SP] = sp;
    frame.registers.value[CPU_FP] = fp;
    return frame;
}

enum step {
    STEP_TAKEN,
    STEP_OUTERMOST,
    STEP_NO_CFI,
    STEP_FAILED
};

/* Replaces the frame of a signal trampoline by the one that the signal interrupted. */
bool step_over_trampoline(struct frame *frame, struct memory *memory);

/* Replaces `frame` by its caller, or leaves it as it is. */
enum step step_by_cfi(struct frame *frame, struct memory *memory);

#endif
