#include "sys/cpu.h"

#if defined(__x86_64__)

#include <signal.h>
#include <stddef.h>

#include "sys/sys.h"

#define KERNEL_CONTEXT_SIZE ((greg_t)offsetof(ucontext_t, uc_sigmask) + 8)

HOT void cpu_read_context(struct cpu_registers *registers, const mcontext_t *context)
{
    static const uint8_t in_dwarf_order[CPU_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
#pragma GCC unroll 17 /* or the table is one more cold page to read */
    for (unsigned i = 0; i < CPU_REGISTER_COUNT; i++)
        registers->value[i] = (uint64_t)context->gregs[in_dwarf_order[i]];
    registers->known = CPU_REGISTER(CPU_REGISTER_COUNT) - 1;
    registers->pc = registers->value[CPU_RETURN];
}

HOT const mcontext_t *cpu_running_context(const mcontext_t *context)
{
    /* The kernel enters a handler with the signal, its siginfo and its context as arguments. */
    const greg_t *value = context->gregs;
    const ucontext_t *below = (const ucontext_t *)value[REG_RDX];
    bool is_at_entry = value[REG_RDX] == value[REG_RSP] + 8 && value[REG_RAX] == 0 &&
                       value[REG_RDI] > 0 && value[REG_RDI] < NSIG &&
                       value[REG_RSI] == value[REG_RDX] + KERNEL_CONTEXT_SIZE;
    return is_at_entry ? &below->uc_mcontext : context;
}

/* The length of the `call *operand` at `code`, or 0 if it is something else. */
static unsigned indirect_call_size(const uint8_t *code, unsigned room)
{
    unsigned mode = code[1] >> 6, operation = code[1] >> 3 & 7, base = code[1] & 7;
    if (code[0] != 0xff || operation != 2)
        return 0;
    if (mode == 3)
        return 2;
    unsigned size = 2;
    if (base == 4 && size++ < room)
        base = code[2] & 7;
    if (mode == 1)
        return size + 1;
    return mode == 2 || base == 5 ? size + 4 : size;
}

enum cpu_call cpu_call_before(uint64_t return_address, unsigned room, uint64_t *target)
{
    const uint8_t *end = (const uint8_t *)return_address;
    if (room >= 5 && end[-5] == 0xe8) {
        int32_t distance;
        __builtin_memcpy(&distance, end - 4, sizeof distance);
        *target = return_address + (uint64_t)(int64_t)distance;
        return CPU_DIRECT_CALL;
    }
    for (unsigned size = 2; size <= CPU_CALL_SIZE && size <= room; size++)
        if (indirect_call_size(end - size, size) == size)
            return CPU_INDIRECT_CALL;
    return CPU_NO_CALL;
}

static const uint8_t *past_endbr(const uint8_t *code)
{
    return code[0] == 0xf3 && code[1] == 0x0f && code[2] == 0x1e ? code + 4 : code;
}

uint64_t cpu_prologue_depth(uint64_t address)
{
    const uint8_t *code = past_endbr((const uint8_t *)address);
    for (uint64_t depth = 0;;) {
        if ((uint64_t)code - address > CPU_PROLOGUE_SIZE - 8)
            return depth;
        bool is_wide = (code[0] & 0xf8) == 0x48;
        code += (code[0] & 0xf0) == 0x40; /* REX */
        if ((code[0] & 0xf8) == 0x50) {   /* push */
            depth += 8;
            code++;
        } else if ((code[0] & 0xf8) == 0xb8) { /* mov of a constant */
            code += is_wide ? 9 : 5;
        } else if ((code[0] == 0x89 || code[0] == 0x31) && code[1] >= 0xc0) { /* mov, xor */
            code += 2;
        } else if ((code[0] == 0x83 || code[0] == 0x81) && code[1] == 0xec) { /* sub from SP */
            uint32_t size;
            __builtin_memcpy(&size, code + 2, sizeof size);
            return depth + (code[0] == 0x83 ? (uint8_t)size : size);
        } else {
            return depth;
        }
    }
}

uint64_t cpu_stub_pointer(uint64_t address)
{
    const uint8_t *code = past_endbr((const uint8_t *)address);
    code += code[0] == 0xf2; /* bnd */
    int32_t distance;
    __builtin_memcpy(&distance, code + 2, sizeof distance);
    return code[0] == 0xff && code[1] == 0x25 ? (uint64_t)(code + 6 + distance) : 0;
}

__asm__(".pushsection .text.hot, \"ax\"\n"
        ".globl cpu_call_on_stack\n"
        ".hidden cpu_call_on_stack\n"
        ".type cpu_call_on_stack, @function\n"
        "cpu_call_on_stack:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %rdx, %rsp\n"
        "    call *%rsi\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size cpu_call_on_stack, . - cpu_call_on_stack\n"
        ".popsection\n");

#endif
