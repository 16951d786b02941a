#include "sys/sandbox.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "sys/cpu.h"

unsigned sandbox_filter_count;

/* A slot that is counted but not yet filled has no instructions, and so forbids everything. */
static struct sock_fprog filters[32];

void sandbox_add(const struct sock_fprog *filter)
{
    size_t size = filter ? filter->len * sizeof *filter->filter : 0;
    struct sock_filter *copy = size ? sys_map(size) : NULL;
    if (copy)
        memcpy(copy, filter->filter, size);
    unsigned slot = FETCH_ADD(sandbox_filter_count, 1);
    if (copy && slot < COUNT_OF(filters)) {
        filters[slot].filter = copy;
        STORE(filters[slot].len, filter->len);
    }
}

static uint32_t calculate(unsigned operation, uint32_t a, uint32_t b)
{
    switch (operation) {
    case BPF_ADD:
        return a + b;
    case BPF_SUB:
        return a - b;
    case BPF_MUL:
        return a * b;
    case BPF_DIV:
        return b ? a / b : 0;
    case BPF_AND:
        return a & b;
    case BPF_OR:
        return a | b;
    case BPF_XOR:
        return a ^ b;
    case BPF_LSH:
        return a << (b & 31);
    case BPF_RSH:
        return a >> (b & 31);
    default:
        return -a;
    }
}

static uint32_t jump_distance(struct sock_filter jump, uint32_t a, uint32_t b)
{
    switch (BPF_OP(jump.code)) {
    case BPF_JA:
        return jump.k;
    case BPF_JEQ:
        return a == b ? jump.jt : jump.jf;
    case BPF_JGT:
        return a > b ? jump.jt : jump.jf;
    case BPF_JGE:
        return a >= b ? jump.jt : jump.jf;
    default:
        return a & b ? jump.jt : jump.jf;
    }
}

static uint32_t load(struct sock_filter step, const struct seccomp_data *call,
                     const uint32_t *scratch)
{
    uint32_t word = 0;
    switch (BPF_MODE(step.code)) {
    case BPF_ABS:
        if (step.k <= sizeof *call - sizeof word)
            memcpy(&word, (const char *)call + step.k, sizeof word);
        return word;
    case BPF_MEM:
        return scratch[step.k % BPF_MEMWORDS];
    case BPF_LEN:
        return sizeof *call;
    default:
        return step.k;
    }
}

/* Runs a classic BPF program, as the kernel would. */
static uint32_t verdict(const struct sock_fprog *filter, const struct seccomp_data *call)
{
    uint32_t a = 0, x = 0, scratch[BPF_MEMWORDS] = {0};
    for (uint64_t at = 0, length = LOAD(filter->len); at < length; at++) {
        struct sock_filter step = filter->filter[at];
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? x : step.k;
        switch (BPF_CLASS(step.code)) {
        case BPF_LD:
            a = load(step, call, scratch);
            break;
        case BPF_LDX:
            x = load(step, call, scratch);
            break;
        case BPF_ST:
        case BPF_STX:
            scratch[step.k % BPF_MEMWORDS] = BPF_CLASS(step.code) == BPF_ST ? a : x;
            break;
        case BPF_ALU:
            a = calculate(BPF_OP(step.code), a, operand);
            break;
        case BPF_JMP:
            at += jump_distance(step, a, operand);
            break;
        case BPF_MISC:
            a = x = BPF_MISCOP(step.code) == BPF_TAX ? a : x;
            break;
        default:
            return BPF_RVAL(step.code) == BPF_A ? a : step.k;
        }
    }
    return SECCOMP_RET_KILL;
}

bool sandbox_filter_allows(const struct sock_fprog *filter, long number, const long arguments[6])
{
    struct seccomp_data call = {.nr = (int)number,
                                .arch = CPU_MACHINE | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE};
    memcpy(call.args, arguments, sizeof call.args);
    uint32_t action = verdict(filter, &call) & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

bool sandbox_allows(long number, const long arguments[6])
{
    for (unsigned i = 0, count = LOAD(sandbox_filter_count); i < count; i++)
        if (i == COUNT_OF(filters) || !sandbox_filter_allows(&filters[i], number, arguments))
            return false;
    return true;
}

bool sandbox_survives(long number, const long arguments[6])
{
    if (SYS(prctl, PR_GET_SECCOMP) != SECCOMP_MODE_FILTER)
        return true;
    /* With no exit signal, the child is hidden from the host's SIGCHLD handler and its waits. */
    uint64_t mask = sys_mask_signals(SIG_BLOCK, ALL_SIGNALS);
    long child = sandbox_allows(SYS_wait4, (long[6]){0}) ? SYS(clone, CLONE_FILES) : -1;
    if (child == 0) {
        const long *a = arguments;
        SYS(prctl, PR_SET_DUMPABLE, 0);
        sys_call(number, a[0], a[1], a[2], a[3], a[4], a[5]);
        cpu_syscall(SYS_exit_group, 0, 0, 0, 0, 0, 0);
    }
    int status = -1;
    if (child > 0)
        SYS(wait4, child, &status, __WCLONE, NULL);
    sys_mask_signals(SIG_SETMASK, mask);
    return status == 0;
}
