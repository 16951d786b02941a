#include "symbols/symbols.h"

#include <inttypes.h>

#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/short_names.h"
#include "symbols/spans.h"
#include "symbols/stripped_note.h"
#include "symbols/unwind_ranges.h"

static const struct function *plain_function(struct profile *profile, const struct module *module,
                                             const char *name)
{
    return profile_function(profile,
                            &(struct function){.module = module, .name = name, .full_name = name});
}

static const struct function *unnamed_function(struct profile *profile, const struct module *module,
                                               uint64_t start)
{
    g_autofree char *name = g_strdup_printf("%s+0x%" PRIx64, module->name, start);
    return plain_function(profile, module, name);
}

static const struct function *named_function(struct profile *profile, struct binary *binary,
                                             const struct symbol *symbol)
{
    struct owner owner = binary_owner(binary, symbol);
    g_autofree char *name = demangle_full(owner.symbol);
    g_autofree char *numbered = g_strdup_printf("%s #%u", name, owner.ordinal + 1);
    return profile_function(profile,
                            &(struct function){.module = binary->module,
                                               .name = name,
                                               .full_name = owner.ordinal ? numbered : name,
                                               .symbol = owner.symbol,
                                               .file = owner.file});
}

static void place(struct profile *profile, struct location *location,
                  const struct function *function, uint64_t start)
{
    location->symbol_start = start;
    profile_name_location(profile, location, &(struct frame){.function = function}, 1);
}

static void name_from_binary(struct profile *profile, struct binary *binary,
                             const GPtrArray *locations)
{
    g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL); /* by symbol */
    for (guint i = 0; i < locations->len; i++) {
        struct location *location = locations->pdata[i];
        uint64_t address = unwind_ranges_skip_lead_in(binary->unwind_ranges, location->address);
        const struct symbol *symbol = binary_symbol(binary, address);
        if (symbol) {
            if (!g_hash_table_contains(functions, symbol))
                g_hash_table_insert(functions, (void *)symbol,
                                    (void *)named_function(profile, binary, symbol));
            place(profile, location, g_hash_table_lookup(functions, symbol), symbol->start);
        } else {
            const struct span *range = spans_find(binary->unwind_ranges, address);
            uint64_t start = range ? range->start : address;
            place(profile, location, unnamed_function(profile, binary->module, start), start);
        }
    }
}

/* Adds the module to `stripped` if installing symbols would name more of it. */
static void name_module(struct profile *profile, const struct module *module,
                        const GPtrArray *locations, const struct search *search,
                        GHashTable *stripped)
{
    if (module->kind != MODULE_ELF) {
        const char *name = module->kind == MODULE_ANONYMOUS ? "[anonymous code]" : module->name;
        const struct function *function = plain_function(profile, module, name);
        for (guint i = 0; i < locations->len; i++)
            place(profile, locations->pdata[i], function, 0);
        return;
    }
    struct binary *binary = binary_open(module, search, &profile->account);
    name_from_binary(profile, binary, locations);
    if (binary->code && binary->is_stripped && !module->image)
        g_hash_table_add(stripped, (void *)module);
    binary_free(binary);
}

void symbols_name(struct profile *profile, const struct search *search)
{
    g_autoptr(GPtrArray) by_module =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < profile->modules->len; i++)
        g_ptr_array_add(by_module, g_ptr_array_new());
    for (guint i = 0; i < profile->locations->len; i++) {
        struct location *location = profile->locations->pdata[i];
        if (!location->frame_count)
            g_ptr_array_add(by_module->pdata[location->module->index], location);
    }
    g_autoptr(GHashTable) stripped = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < by_module->len; i++) {
        const GPtrArray *locations = by_module->pdata[i];
        if (locations->len)
            name_module(profile, profile->modules->pdata[i], locations, search, stripped);
    }
    short_names_assign(profile);
    stripped_note_add(profile, stripped);
}
