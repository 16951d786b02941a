/* What guesses go by on any processor: calls, frame records and callers' tables. Handler-safe. */
#ifndef STIPPLE_CLUES_H
#define STIPPLE_CLUES_H

#include "unwind/eh_frame.h"
#include "unwind/step.h"

#define WORD sizeof(uint64_t)
#define LARGEST_FRAME (UINT64_C(1) << 20)

bool clues_find_fde(uint64_t address, struct fde *fde);

bool clues_can_read_code(uint64_t address, uint64_t size);

/* Where the direct call before `return_address` leads, past any stub. */
uint64_t clues_call_target(uint64_t return_address, struct memory *memory);

/* Where a call leads, as seen from the function whose caller is wanted. */
enum aim {
    NO_CALL,
    HERE,
    ANYWHERE,
    ELSEWHERE, /* so it has returned, or its target went on here by a tail call */
};

enum aim clues_aim_of(uint64_t return_address, const struct frame *callee, struct memory *memory);

/* The caller that the record at FP names, if that is believable. */
bool clues_follow_frame_pointer(const struct frame *frame, struct memory *memory,
                                struct frame *caller);

/* Go runs C and its own runtime on the thread's stack, and leaves FP on the goroutine's. */
bool clues_leave_system_stack(const struct frame *frame, struct memory *memory,
                              struct frame *caller);

enum verdict {
    REFUTED,
    UNTESTED,
    CONFIRMED
};

/* Whether the tables lead on from `frame`, each time to just after a call. From a stale return
 * address, they soon lead elsewhere, unless its whole frame is intact. */
enum verdict clues_ask_tables(struct frame frame, struct memory *memory);

#endif
