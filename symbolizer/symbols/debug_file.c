#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static bool has_checksum(const struct elf_file *file, GElf_Word checksum)
{
    return crc32_z(0, g_bytes_get_data(file->bytes, NULL), g_bytes_get_size(file->bytes)) ==
           checksum;
}

/* A link may have the name of the stripped file itself. */
static bool is_same_file(const struct elf_file *file, const struct elf_file *code)
{
    return code && g_bytes_equal(file->bytes, code->bytes);
}

static struct elf_file *open_if_matching(const char *path, const char *build_id, GElf_Word checksum,
                                         const struct elf_file *code)
{
    struct elf_file *file = elf_file_open(path, NULL);
    if (file && !is_same_file(file, code) &&
        (build_id ? g_strcmp0(file->build_id, build_id) == 0 : has_checksum(file, checksum)))
        return file;
    elf_file_free(file);
    return NULL;
}

static struct elf_file *find_by_build_id(const char *build_id, const char *root)
{
    if (!build_id || strlen(build_id) <= 2)
        return NULL;
    g_autofree char *path =
        g_strdup_printf("%s/.build-id/%.2s/%s.debug", root, build_id, build_id + 2);
    return open_if_matching(path, build_id, 0, NULL);
}

static struct elf_file *find_by_link(const char *code_path, const struct elf_file *code,
                                     const char *root)
{
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(code->elf, &checksum);
    if (!link || !code_path)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(code_path);
    g_autofree char *hidden = g_build_filename(folder, ".debug", NULL);
    g_autofree char *mirror = g_build_filename(root, folder, NULL);
    const char *folders[] = {folder, hidden, mirror};
    struct elf_file *file = NULL;
    for (size_t i = 0; !file && i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(folders[i], link, NULL);
        file = open_if_matching(path, code->build_id, checksum, code);
    }
    return file;
}

struct elf_file *debug_file_find(const struct module *module, const struct elf_file *code,
                                 const char *root)
{
    struct elf_file *file = find_by_build_id(module->build_id, root);
    if (file || !code)
        return file;
    g_autofree char *real_path = realpath(module->path, NULL);
    file = find_by_link(real_path, code, root);
    return file ? file : find_by_link(module->path, code, root);
}
