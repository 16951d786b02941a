#include "store/modules.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>

#include "store/unloading.h"
#include "sys/text.h"

#define BUCKET_BITS 13

BULKY struct mapping mappings[MAPPINGS_MAX];
static BULKY uint16_t buckets[1 << BUCKET_BITS]; /* their indices, by start and signature */

/* A shortcut past the loader, for the first mappings that never go away. */
static struct code_range {
    uint64_t start, size;
} permanent_code[16];

static struct {
    struct arena *arena;
    struct image program;
    const char *program_path;
    const void *vdso;
    unsigned permanent_count; /* that many link maps, from the first, never go away */
    unsigned last_mapping;
} modules;

void modules_init(struct arena *arena, struct image program, const char *program_path,
                  const void *vdso)
{
    modules.arena = arena;
    modules.program = program;
    modules.program_path = program_path;
    modules.vdso = vdso;
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        modules.permanent_count++;
}

static bool is_permanent(const struct link_map *wanted)
{
    const struct link_map *map = _r_debug.r_map;
    for (unsigned i = 1; i < modules.permanent_count && map != wanted; i++)
        map = map->l_next;
    return map == wanted;
}

/* What the loader has at an address. */
struct object {
    const struct link_map *map;
    struct image image;
    const Elf64_Phdr *code; /* the segment that holds the address */
    const void *start, *eh_frame_hdr;
    const uint8_t *build_id;
    size_t build_id_size;
    uint64_t signature;
};

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = hash_add(hash, ((const uint8_t *)bytes)[i]);
    return hash;
}

static bool find_object(struct object *object, uint64_t address)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    /* The loader unmaps a library before it forgets it. */
    if (_r_debug.r_state != RT_CONSISTENT || unloading_is_here())
        if (!sys_can_read((uint64_t)found.dlfo_map_start))
            return false;
    *object = (struct object){.map = found.dlfo_link_map,
                              .image = modules.program,
                              .start = found.dlfo_map_start,
                              .eh_frame_hdr = found.dlfo_eh_frame};
    /* The loader reports each segment of a program with gaps as an object of its own. */
    if (object->map == _r_debug.r_map)
        object->start = modules.program.headers;
    else if (!image_at(&object->image, object->start, object->map->l_addr))
        return false;
    object->code = image_segment(&object->image, address, PF_X);
    if (!object->code)
        return false;

    object->build_id = image_note(&object->image, "GNU", NT_GNU_BUILD_ID, &object->build_id_size);
    if (object->build_id_size > REC_MAX_BUILD_ID)
        object->build_id_size = 0;
    object->signature = hash_bytes(0, object->map->l_name, strlen(object->map->l_name));
    if (object->build_id_size)
        object->signature = hash_bytes(object->signature, object->build_id, object->build_id_size);
    else
        object->signature = hash_bytes(object->signature, object->image.headers,
                                       object->image.header_count * sizeof(Elf64_Phdr));
    return true;
}

/* A library opened by a relative name may date from another working directory; ask the kernel. */
static void resolve_path(const struct object *object, char *path)
{
    const Elf64_Phdr *first = image_segment(&object->image, (uint64_t)object->start, 0);
    char link[64];
    struct text text = text_in(link, sizeof link);
    text_add(&text, "/proc/self/map_files/");
    text_add_hex(&text, (uint64_t)object->start);
    text_add(&text, "-");
    text_add_hex(&text,
                 (uint64_t)object->start + round_up(first ? first->p_filesz : 0, sys_page_size));
    if (SYS(readlinkat, AT_FDCWD, link, path, PATH_MAX - 1) <= 0) {
        text = text_in(path, PATH_MAX);
        text_add_absolute(&text, object->map->l_name, strlen(object->map->l_name));
    }
}

static const char *name_of(const struct object *object)
{
    return object->map == _r_debug.r_map ? modules.program_path : object->map->l_name;
}

static void record_file(struct rec_module *module, const struct object *object, const char *path)
{
    module->path = arena_add_bytes(modules.arena, path, strlen(path));
    struct stat status = {0};
    if (object->start == modules.vdso) {
        const Elf64_Ehdr *file = modules.vdso;
        size_t size = file->e_shoff + file->e_shnum * sizeof(Elf64_Shdr);
        module->image = arena_add_bytes(modules.arena, file, size);
    } else if (!object->build_id_size && SYS(newfstatat, AT_FDCWD, path, &status, 0) == 0) {
        module->file_size = (uint64_t)status.st_size;
        module->file_mtime_ns =
            (uint64_t)status.st_mtim.tv_sec * NS_PER_S + (uint64_t)status.st_mtim.tv_nsec;
    }
}

static bool is_code(const Elf64_Phdr *header)
{
    return header->p_type == PT_LOAD && (header->p_flags & PF_X);
}

/* Returns the new module's id, or 0. */
static uint16_t record_module(const struct object *object, const char *path)
{
    const Elf64_Phdr *headers = object->image.headers;
    uint32_t count = 0;
    for (size_t i = 0; i < object->image.header_count; i++)
        count += is_code(&headers[i]) && count < REC_MAX_SEGMENTS;
    rec_offset offset;
    size_t size = sizeof(struct rec_module) + count * sizeof(struct rec_segment);
    struct rec_module *module = arena_allocate(modules.arena, size, ARENA_ESSENTIAL, &offset);
    if (!module)
        return 0;
    for (uint32_t i = 0, added = 0; added < count; i++)
        if (is_code(&headers[i]))
            module->segments[added++] =
                (struct rec_segment){headers[i].p_vaddr, headers[i].p_memsz, headers[i].p_offset};
    module->segment_count = count;
    module->is_program = object->map == _r_debug.r_map;
    module->build_id_size = (uint8_t)object->build_id_size;
    memcpy(module->build_id, object->build_id, object->build_id_size);
    record_file(module, object, path);

    struct rec_header *header = modules.arena->header;
    uint32_t id = FETCH_ADD(header->last_module_id, 1) + 1;
    if (!module->path || id > UINT16_MAX)
        return 0;
    module->id = (uint16_t)id;
    arena_publish(&header->modules, &module->next, offset);
    return (uint16_t)id;
}

static unsigned mapping_limit(void)
{
    return (unsigned)min_of(LOAD(modules.last_mapping) + 1, MAPPINGS_MAX);
}

/* Gives the mapping its module: the one that the same file had at another address, or a new one. */
static void identify(struct mapping *mapping, const struct object *object)
{
    const char *path = name_of(object);
    char *resolved = path[0] != '/' && object->start != modules.vdso ? sys_map(PATH_MAX) : NULL;
    if (resolved) {
        resolve_path(object, resolved);
        path = resolved;
    }
    struct text name = text_in(mapping->name, sizeof mapping->name);
    text_add_printable(&name, path_base_name(path), sizeof mapping->name - 1);

    for (unsigned i = 1; i < mapping_limit() && !mapping->module; i++)
        if (LOAD(mappings[i].index) && mappings[i].signature == object->signature &&
            (object->build_id_size ||
             (mapping->contents && mapping->contents == mappings[i].contents)))
            mapping->module = mappings[i].module;
    if (!mapping->module)
        mapping->module = record_module(object, path);
    if (resolved)
        SYS(munmap, resolved, PATH_MAX);
}

static struct mapping *add_mapping(const struct object *object)
{
    unsigned index = mapping_limit() < MAPPINGS_MAX ? FETCH_ADD(modules.last_mapping, 1) + 1 : 0;
    if (index == 0 || index >= MAPPINGS_MAX) {
        FETCH_ADD(modules.arena->header->mishaps[REC_MISHAP_MODULE_UNRECORDED], 1);
        return NULL;
    }
    struct mapping *mapping = &mappings[index];
    mapping->is_permanent = is_permanent(object->map);
    mapping->image = object->image;
    mapping->eh_frame_hdr = object->eh_frame_hdr;
    mapping->start = object->start;
    mapping->signature = object->signature;
    mapping->unloads_seen = unloading_count();
    if (!object->build_id_size && !mapping->is_permanent)
        mapping->contents = image_hash(&object->image);
    identify(mapping, object);
    if (mapping->module)
        mapping->frame_base = REC_FRAME(mapping->module, 0) - object->image.bias;
    else
        FETCH_ADD(modules.arena->header->mishaps[REC_MISHAP_MODULE_UNRECORDED], 1);
    STORE(mapping->index, (uint16_t)index);
    if (mapping->is_permanent && index < COUNT_OF(permanent_code)) {
        permanent_code[index].start = object->image.bias + object->code->p_vaddr;
        STORE(permanent_code[index].size, object->code->p_memsz);
    }
    return mapping;
}

static bool is_mapping_of(struct mapping *mapping, const struct object *object)
{
    if (mapping->start != object->start || mapping->signature != object->signature)
        return false;
    /* The file may have been rewritten between loads, with the same layout. */
    unsigned unloads = unloading_count();
    if (mapping->contents && LOAD(mapping->unloads_seen) != unloads) {
        if (mapping->contents != image_hash(&object->image))
            return false;
        STORE(mapping->unloads_seen, unloads);
    }
    return true;
}

static __attribute__((noinline)) struct mapping *find_by_loader(uint64_t address)
{
    struct object object;
    if (!find_object(&object, address))
        return NULL;
    /* There are more buckets than mappings, so the probe ends. */
    size_t bucket = hash_add(object.signature, (uint64_t)object.start) >> (64 - BUCKET_BITS);
    for (struct mapping *added = NULL;; bucket = (bucket + 1) % COUNT_OF(buckets)) {
        uint16_t index = LOAD(buckets[bucket]);
        if (!index) {
            if (!added && !(added = add_mapping(&object)))
                return NULL;
            if (COMPARE_AND_SWAP(buckets[bucket], index, added->index))
                return added;
        }
        if (is_mapping_of(&mappings[index], &object))
            return &mappings[index];
    }
}

struct mapping *modules_find(uint64_t address)
{
    for (unsigned i = 1; i < COUNT_OF(permanent_code); i++) {
        uint64_t size = LOAD(permanent_code[i].size);
        if (size && address - permanent_code[i].start < size)
            return &mappings[i];
    }
    return find_by_loader(address);
}

bool modules_still_holds(const struct mapping *mapping, uint64_t address)
{
    struct object object;
    return find_object(&object, address) && is_mapping_of(&mappings[mapping->index], &object);
}

const char *modules_name(uint16_t module)
{
    for (unsigned i = 1; i < mapping_limit(); i++)
        if (LOAD(mappings[i].index) && mappings[i].module == module)
            return mappings[i].name;
    return NULL;
}
