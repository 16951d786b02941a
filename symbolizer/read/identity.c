#include "read/identity.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/error.h"

char *identity_format_build_id(const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return NULL;
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    return g_string_free(hex, FALSE);
}

static GArray *executable_segments(Elf *elf)
{
    GArray *segments = g_array_new(FALSE, FALSE, sizeof(struct segment));
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        struct segment segment = {header.p_vaddr, header.p_memsz, header.p_offset};
        if (header.p_type == PT_LOAD && header.p_flags & PF_X)
            g_array_append_val(segments, segment);
    }
    return segments;
}

static const struct module *describe(struct profile *profile, Elf *elf, const char *path,
                                     const struct stat *status)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return NULL;
    const void *id = NULL;
    ssize_t id_size = dwelf_elf_gnu_build_id(elf, &id);
    g_autofree char *build_id = identity_format_build_id(id, (size_t)MAX(id_size, 0));
    g_autofree char *absolute = realpath(path, NULL);
    g_autoptr(GArray) segments = executable_segments(elf);
    struct module module = {.kind = MODULE_ELF,
                            .path = absolute ? absolute : path,
                            .build_id = build_id,
                            .machine = header.e_machine,
                            .is_program = true,
                            .segments = segments};
    if (!build_id) {
        module.file_size = (uint64_t)status->st_size;
        module.file_mtime_ns =
            (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec;
    }
    return profile_module(profile, &module);
}

const struct module *identity_of_file(struct profile *profile, const char *path, GError **error)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
        (void)FAIL(error, "cannot open --binary %s: %s", path, g_strerror(errno));
        return NULL;
    }
    const struct module *module = NULL;
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) {
        elf_version(EV_CURRENT);
        Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
        module = describe(profile, elf, path, &status);
        elf_end(elf);
    }
    close(fd);
    if (!module)
        (void)FAIL(error,
                   "--binary %s is not an ELF file; name the program or library that was profiled",
                   path);
    return module;
}
