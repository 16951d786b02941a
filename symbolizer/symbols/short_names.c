#include "symbols/short_names.h"

#include "symbols/demangle.h"

enum {
    MAX_DEPTH = 6
};

static GHashTable *group_by_name(struct profile *profile, const GPtrArray *functions,
                                 struct detail detail)
{
    GHashTable *groups = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < functions->len; i++) {
        struct function *function = functions->pdata[i];
        g_autofree char *text = demangle_short(function->symbol, detail);
        char *name = (char *)profile_string(profile, text);
        if (!g_hash_table_contains(groups, name))
            g_hash_table_insert(groups, name, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(groups, name), function);
    }
    return groups;
}

static bool share_full_name(const GPtrArray *functions)
{
    const struct function *first = functions->pdata[0];
    for (guint i = 1; i < functions->len; i++)
        if (((const struct function *)functions->pdata[i])->full_name != first->full_name)
            return false;
    return true;
}

/* Functions that no amount of detail tells apart: their files do, or else their full names. */
static void name_alike(struct profile *profile, const GPtrArray *functions, const char *name)
{
    bool is_one_name = share_full_name(functions), is_one_file = true;
    for (guint i = 1; i < functions->len; i++)
        is_one_file &= ((const struct function *)functions->pdata[i])->file ==
                       ((const struct function *)functions->pdata[0])->file;
    for (guint i = 0; i < functions->len; i++) {
        struct function *function = functions->pdata[i];
        function->name = is_one_name ? name : function->full_name;
        if (is_one_file || !function->file)
            continue;
        g_autofree char *file = g_path_get_basename(function->file);
        g_autofree char *text = g_strdup_printf("%s (%s)", function->name, file);
        function->name = profile_string(profile, text);
    }
}

/* Raises `detail` as little as will split `functions`, and returns the groups; or NULL. */
static GHashTable *split(struct profile *profile, const GPtrArray *functions, struct detail *detail)
{
    for (unsigned depth = detail->depth; depth < MAX_DEPTH; depth++) {
        struct detail choices[] = {{depth + 1, detail->has_parameters}, {depth, true}};
        for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
            g_autoptr(GHashTable) groups = group_by_name(profile, functions, choices[i]);
            if (g_hash_table_size(groups) > 1) {
                *detail = choices[i];
                return g_steal_pointer(&groups);
            }
        }
    }
    return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): each level adds detail, of which there is MAX_DEPTH. */
static void name_groups(struct profile *profile, GHashTable *groups, struct detail detail)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, groups);
    for (void *name, *functions; g_hash_table_iter_next(&iterator, &name, &functions);) {
        struct detail finer = detail;
        g_autoptr(GHashTable) parts =
            share_full_name(functions) ? NULL : split(profile, functions, &finer);
        if (parts)
            name_groups(profile, parts, finer);
        else
            name_alike(profile, functions, name);
    }
}

void short_names_assign(struct profile *profile)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    for (guint i = 0; i < profile->functions->len; i++) {
        struct function *function = profile->functions->pdata[i];
        if (function->symbol)
            g_ptr_array_add(functions, function);
    }
    struct detail least = {0};
    g_autoptr(GHashTable) groups = group_by_name(profile, functions, least);
    name_groups(profile, groups, least);
}
