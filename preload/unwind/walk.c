#include "unwind/walk.h"

#include "store/unloading.h"
#include "unwind/guess.h"
#include "unwind/rules.h"

#define GO_ON REC_END_KINDS

/* All that a cached rule needs of a frame. */
struct position {
    uint64_t address, sp, fp;
};

struct walk {
    struct memory memory;
    /* Cached rules lose track of the other registers. This is the last frame that a slow step
     * reached, from which they can be recovered in the rare case that a row needs them. */
    struct frame known;
    unsigned known_depth;
    bool delays_unloading;
    uint16_t checked[4]; /* mappings found to be still loaded during this walk */
};

static struct position position_of(const struct frame *frame)
{
    const uint64_t *value = frame->registers.value;
    return (struct position){frame_address(frame), value[CPU_SP], value[CPU_FP]};
}

static bool is_current(struct walk *walk, uint16_t index, uint64_t address)
{
    uint16_t *checked = &walk->checked[index % COUNT_OF(walk->checked)];
    if (index == 0 || mappings[index].is_permanent || *checked == index)
        return true;
    if (!modules_still_holds(&mappings[index], address))
        return false;
    *checked = index;
    return true;
}

/* Steps from the frame at `depth` with every register that the frames before it preserve. */
static enum step step_with_all_registers(struct walk *walk, unsigned depth, struct frame *frame)
{
    *frame = walk->known;
    enum step step = STEP_TAKEN;
    for (unsigned at = walk->known_depth; at <= depth && step == STEP_TAKEN; at++)
        step = step_by_cfi(frame, &walk->memory);
    return step;
}

/* A guess may lead into a library that no live frame holds, so none may go until the walk ends. */
static bool may_guess(struct walk *walk)
{
    walk->delays_unloading = walk->delays_unloading || unloading_delay();
    return walk->delays_unloading;
}

/* Assembly often leaves its pushes out of its tables. If those of the innermost frame led nowhere,
 * this guesses its caller into `walk->known`. */
static __attribute__((noinline, cold)) bool overrule_tables(struct walk *walk, unsigned depth)
{
    if (depth != 1 || walk->known_depth != 0 || !may_guess(walk) ||
        !guess_direct_caller(&walk->known, &walk->memory))
        return false;
    walk->known_depth = 1;
    return true;
}

/* Steps from the frame at `depth`, which no cached rule describes, into `walk->known`. */
static __attribute__((noinline)) enum rec_end step_slowly(struct walk *walk, unsigned depth,
                                                          struct position at, bool has_cfi)
{
    struct frame frame = walk->known;
    if (walk->known_depth != depth)
        frame = frame_of_caller(at.address + 1, at.sp, at.fp);
    if (!has_cfi && !may_guess(walk))
        return REC_END_NO_CFI;
    if (!has_cfi && !guess_caller(&frame, &walk->memory))
        return guess_is_outermost(&frame, &walk->memory) ? REC_END_ENTRY : REC_END_NO_CFI;
    if (has_cfi && step_by_cfi(&frame, &walk->memory) != STEP_TAKEN &&
        step_with_all_registers(walk, depth, &frame) != STEP_TAKEN)
        return REC_END_BAD_CFI;
    if (has_cfi && !frame.is_interrupted && !modules_find(frame_address(&frame)) &&
        !guess_follows_call(frame.registers.pc))
        return REC_END_BAD_CFI;
    walk->known = frame;
    walk->known_depth = depth + 1;
    return GO_ON;
}

static enum rec_end step_by_rule(struct memory *memory, union rule rule, struct position *at)
{
    uint64_t cfa = (rule.kind == RULE_FROM_SP ? at->sp : at->fp) + rule.cfa_offset, pc;
    if (!memory_read(memory, cfa - rule.return_slot * sizeof pc, &pc) ||
        (rule.fp_slot && !memory_read(memory, cfa - rule.fp_slot * sizeof pc, &at->fp)))
        return REC_END_UNREADABLE;
    /* Only a frame pointer can lead to another stack, as it does out of a stack switch. */
    if (cfa <= at->sp && (rule.kind == RULE_FROM_SP || cfa == at->sp))
        return REC_END_BAD_CFI;
    at->sp = cfa;
    at->address = cpu_strip_signature(pc) - 1;
    return GO_ON;
}

/* Only a frame that was interrupted still has its return address in the link register. */
static enum rec_end step_by_link(struct walk *walk, unsigned depth, union rule rule,
                                 struct position *at)
{
    if (walk->known_depth != depth || !walk->known.is_interrupted)
        return REC_END_BAD_CFI;
    at->sp = (rule.kind == RULE_FROM_SP ? at->sp : at->fp) + rule.cfa_offset;
    at->address = cpu_strip_signature(walk->known.registers.value[CPU_RETURN]) - 1;
    return !rule.fp_slot ||
                   memory_read(&walk->memory, at->sp - rule.fp_slot * sizeof at->fp, &at->fp)
               ? GO_ON
               : REC_END_UNREADABLE;
}

/* Whether the frame at `depth` is in a trampoline that only its code gives away. If so, `at` is
 * moved to its start: no call comes before it. */
static bool finds_trampoline(const struct walk *walk, unsigned depth, struct position *at)
{
    bool is_interrupted = walk->known_depth == depth && walk->known.is_interrupted;
    uint64_t pc = at->address + !is_interrupted;
    if (is_interrupted && !cpu_is_trampoline(pc))
        pc -= CPU_CALL_SIZE; /* it has two instructions */
    if (!cpu_is_trampoline(pc))
        return false;
    at->address = pc;
    return true;
}

static enum rec_end leave_trampoline(struct walk *walk, unsigned depth, struct position *at)
{
    struct frame frame = frame_of_caller(at->address, at->sp, at->fp);
    if (!step_over_trampoline(&frame, &walk->memory))
        return REC_END_NO_CFI;
    walk->known = frame;
    walk->known_depth = depth + 1;
    *at = position_of(&frame);
    return GO_ON;
}

HOT void walk_prefetch(const struct walker *walker)
{
    for (unsigned i = 0; i < walker->footprint_count; i++) {
        __builtin_prefetch(walker->footprints[i].rules);
        __builtin_prefetch(walker->footprints[i].stack);
    }
    __builtin_prefetch(&mappings[1]);
}

HOT struct rec_stack_key walk_stack(const mcontext_t *context, struct walker *walker,
                                    rec_frame *frames, unsigned max_depth)
{
    struct walk walk = {.memory.stack = walker->stack, .known.is_interrupted = true};
    cpu_read_context(&walk.known.registers, context);
    struct position at = position_of(&walk.known);
    memory_trust_sp(&walk.memory, at.sp);

    unsigned depth = 0;
    enum rec_end end = GO_ON;
    uint16_t mapping = 0;
    while (end == GO_ON) {
        walker->footprints[depth % WALKER_FOOTPRINTS] =
            (struct footprint){rule_set_of(at.address), (const uint64_t *)at.sp - 1};
        union rule rule = rules_find(at.address);
        if (rule.mapping != mapping && !is_current(&walk, rule.mapping, at.address))
            rule = rules_derive(at.address);
        mapping = rule.mapping;
        bool is_trampoline = rule.kind >= RULE_GENERAL && finds_trampoline(&walk, depth, &at);
        /* A slow step has checked where it leads; a rule from lying tables leads anywhere. */
        if (mapping == 0 && walk.known_depth != depth && !is_trampoline &&
            !guess_follows_call(at.address + 1)) {
            if (overrule_tables(&walk, depth)) {
                at = position_of(&walk.known);
                continue;
            }
            /* Fibers and some threads end on a null return address. */
            end = at.address == UINT64_MAX ? REC_END_ENTRY : REC_END_BAD_CFI;
            break;
        }
        frames[depth++] =
            mapping ? mappings[mapping].frame_base + at.address : REC_FRAME_ADDRESS(at.address);
        if (rule.kind == RULE_OUTERMOST) {
            end = REC_END_ENTRY;
        } else if (depth == max_depth) {
            end = REC_END_DEPTH;
        } else if (rule.kind == RULE_FROM_SP || rule.kind == RULE_FROM_FP) {
            end = CPU_HAS_LINK_REGISTER && !rule.return_slot
                      ? step_by_link(&walk, depth - 1, rule, &at)
                      : step_by_rule(&walk.memory, rule, &at);
        } else if (is_trampoline) {
            end = leave_trampoline(&walk, depth - 1, &at);
        } else {
            end = step_slowly(&walk, depth - 1, at, rule.kind == RULE_GENERAL);
            at = position_of(&walk.known);
        }
        if ((end == REC_END_BAD_CFI || end == REC_END_UNREADABLE) &&
            overrule_tables(&walk, depth)) {
            at = position_of(&walk.known);
            end = GO_ON;
        }
    }
    if (walk.delays_unloading)
        unloading_allow();
    walker->footprint_count = (unsigned)min_of(depth, WALKER_FOOTPRINTS);
    return (struct rec_stack_key){.depth = (uint16_t)depth, .end = (uint8_t)end};
}
