/* old_kernel COMMAND...: runs it as Linux 3.17 would, without later calls and later advice. */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FIELD(name) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, name))
#define REFUSE_ABOVE(newest, error) \
    BPF_JUMP(BPF_JMP | BPF_JGT, newest, 0, 1), BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | (error))

int main(int argc, char **argv)
{
    struct sock_filter steps[] = {
        FIELD(nr),
        REFUSE_ABOVE(SYS_memfd_create, ENOSYS),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_madvise, 0, 3),
        FIELD(args[2]),
        REFUSE_ABOVE(MADV_DODUMP, EINVAL),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    if (argc < 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        err(1, "cannot filter");
    if (close_range(1000, 1000, 0) == 0 || madvise(NULL, 0, MADV_POPULATE_WRITE) == 0)
        errx(1, "the filter lets new features through");
    execvp(argv[1], argv + 1);
    err(1, "%s", argv[1]);
}
