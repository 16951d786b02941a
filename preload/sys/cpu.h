/* All that differs between processors: registers, the system call instruction, and how calls
 * look in machine code. Handler-safe. */
#ifndef STIPPLE_CPU_H
#define STIPPLE_CPU_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__)
#include "cpu_x86_64.h"
#elif defined(__aarch64__)
#include "cpu_aarch64.h"
#else
#error "Stipple runs on x86-64 and AArch64"
#endif

#define CPU_REGISTER(number) (UINT64_C(1) << (number))

/* One frame's registers, by their DWARF numbers. */
struct cpu_registers {
    uint64_t value[CPU_REGISTER_COUNT];
    uint64_t known; /* a CPU_REGISTER bit for each value that is valid */
    uint64_t pc;
};

/* Reads the registers of the code that a signal interrupted. */
void cpu_read_context(struct cpu_registers *registers, const mcontext_t *context);

/* The code that was running. That is not what `context` shows if the kernel had just set up the
 * handler of another signal, which has yet to run. */
const mcontext_t *cpu_running_context(const mcontext_t *context);

enum cpu_call {
    CPU_NO_CALL,
    CPU_DIRECT_CALL,
    CPU_INDIRECT_CALL
};

/* Tells what instruction ends at `return_address`, and a direct call's target.
 * It reads no more than `room` bytes before that address, and needs at most CPU_CALL_SIZE. */
enum cpu_call cpu_call_before(uint64_t return_address, unsigned room, uint64_t *target);

/* If the code at `address` only jumps through a pointer, as in the PLT, where that pointer is;
 * or 0. The CPU_STUB_SIZE bytes there must be readable. */
uint64_t cpu_stub_pointer(uint64_t address);

#if CPU_HAS_LINK_REGISTER

enum cpu_link {
    CPU_LINK_RETURNS, /* the link register holds the return address */
    CPU_LINK_SAVED,   /* the stack does */
    CPU_LINK_UNKNOWN
};

/* Reads the code that would run from `pc` on. `rise` is how far it raises SP before it returns. */
enum cpu_link cpu_read_ahead(uint64_t pc, uint64_t *rise);

/* Whether this readable code, the start of a function, points FP into its frame. */
bool cpu_sets_frame_pointer(uint64_t start, uint64_t end);

/* Whether `address` is the signal trampoline, which has no tables or incomplete ones. */
bool cpu_is_trampoline(uint64_t address);

/* The context that a trampoline with this SP will restore, or NULL. */
const mcontext_t *cpu_signal_context(uint64_t sp);

#else

/* glibc's tables describe the trampoline. */
#define cpu_is_trampoline(address) ((void)(address), false)
#define cpu_signal_context(sp) ((void)(sp), NULL)

/* How far the plain prologue at `address` lowers SP; too little if it is not plain. The
 * CPU_PROLOGUE_SIZE bytes there must be readable. */
uint64_t cpu_prologue_depth(uint64_t address);

#endif

/* Calls `function(argument)` on the stack that ends at `top`, which is aligned to 16. */
void cpu_call_on_stack(void *argument, void (*function)(void *), void *top);

#endif
