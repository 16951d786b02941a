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
#else
#error "Stipple runs on x86-64"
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

/* How far the plain prologue at `address` lowers SP; too little if it is not plain. The
 * CPU_PROLOGUE_SIZE bytes there must be readable. */
uint64_t cpu_prologue_depth(uint64_t address);

/* Calls `function(argument)` on the stack that ends at `top`, which is aligned to 16. */
void cpu_call_on_stack(void *argument, void (*function)(void *), void *top);

#endif
