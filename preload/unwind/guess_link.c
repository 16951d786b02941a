/* Guesses where calls leave the return address in a register. The code ahead says whether it is
 * still there; otherwise it is in a frame record. */
#include "unwind/guess.h"

#if CPU_HAS_LINK_REGISTER

#include "unwind/cfi.h"
#include "unwind/clues.h"

/* A record may be anywhere in its frame, so it does not tell the caller's SP, which tables start
 * from. If the caller has a record too, its row says how far below that its SP is. */
static bool find_sp_by_record(struct frame *caller)
{
    uint64_t address = frame_address(caller), *value = caller->registers.value;
    struct fde fde;
    struct cfi_row row;
    if (!clues_find_fde(address, &fde) || !cfi_row_at(&fde, address, &row) ||
        row.cfa.kind != CFI_REGISTER)
        return false;
    if (row.cfa.base == CPU_FP)
        return true;
    struct cfi_column fp = row.registers[CPU_FP];
    uint64_t sp = value[CPU_FP] - (uint64_t)((int64_t)fp.value + row.cfa.value);
    if (row.cfa.base != CPU_SP || fp.kind != CFI_AT_OFFSET || sp - value[CPU_SP] > LARGEST_FRAME ||
        !cpu_sets_frame_pointer(fde.start, address))
        return false;
    value[CPU_SP] = sp;
    return true;
}

static bool follow_link(struct frame *frame, struct memory *memory, uint64_t rise)
{
    const uint64_t *value = frame->registers.value;
    uint64_t link = cpu_strip_signature(value[CPU_RETURN]);
    struct frame caller = frame_of_caller(link, value[CPU_SP], value[CPU_FP]);
    if (!guess_follows_call(link))
        return false;
    if (!find_sp_by_record(&caller) && rise < LARGEST_FRAME)
        caller.registers.value[CPU_SP] += rise;
    if (clues_ask_tables(caller, memory) == REFUTED)
        return false;
    *frame = caller;
    return true;
}

static bool follow_record(struct frame *frame, struct memory *memory)
{
    struct frame caller;
    if (!clues_follow_frame_pointer(frame, memory, &caller) &&
        !clues_leave_system_stack(frame, memory, &caller))
        return false;
    /* After a call that leads elsewhere, the record may be that of a caller, and would skip it. */
    if (clues_find_fde(frame_address(&caller), &(struct fde){0}) &&
        (clues_aim_of(caller.registers.pc, frame, memory) == ELSEWHERE ||
         !find_sp_by_record(&caller) || clues_ask_tables(caller, memory) == REFUTED))
        return false;
    *frame = caller;
    return true;
}

bool guess_caller(struct frame *frame, struct memory *memory)
{
    if (!frame->is_interrupted)
        return follow_record(frame, memory);
    uint64_t rise;
    enum cpu_link link = cpu_read_ahead(frame->registers.pc, &rise);
    return link == CPU_LINK_RETURNS ? follow_link(frame, memory, rise)
                                    : link == CPU_LINK_SAVED && follow_record(frame, memory);
}

bool guess_direct_caller(struct frame *frame, struct memory *memory)
{
    struct frame caller = *frame;
    if (!guess_caller(&caller, memory) || clues_aim_of(caller.registers.pc, frame, memory) != HERE)
        return false;
    *frame = caller;
    return true;
}

#endif
