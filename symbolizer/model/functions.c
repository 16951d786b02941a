#include "model/functions.h"

#include <string.h>

#include "model/choice.h"
#include "model/error.h"
#include "model/rows.h"

static bool is_called(const struct function *function, const char *typed)
{
    return g_str_equal(function->name, typed) || g_str_equal(function->full_name, typed) ||
           g_strcmp0(function->symbol, typed) == 0;
}

/* Turns "ns::Tree<int>::find(int) const" into "ns::Tree::find". */
static char *bare_name(const char *name)
{
    GString *bare = g_string_new(NULL);
    unsigned depth = 0;
    for (const char *at = name; *at && (depth || *at != '(' || at == name); at++) {
        depth += *at == '<';
        if (!depth)
            g_string_append_c(bare, *at);
        depth -= depth && *at == '>';
    }
    return g_string_free(bare, FALSE);
}

static bool is_called_loosely(const struct function *function, const char *typed)
{
    g_autofree char *bare = bare_name(function->name);
    g_autofree char *scoped = g_strconcat("::", typed, NULL);
    return g_str_equal(bare, typed) || g_str_has_suffix(bare, scoped);
}

static bool matches(const struct function *function, const char *typed)
{
    return g_pattern_match_simple(typed, function->name);
}

static void fail_to_find(const struct profile *profile, const char *typed, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < profile->functions->len; i++)
        g_hash_table_add(seen, (void *)((struct function *)profile->functions->pdata[i])->name);
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(seen, NULL);
    g_autofree char *near = choice_suggestion(typed, names);
    (void)FAIL(error, "no function '%s' is in the profile; %s", typed,
               near ? near : "`stipple report -n 0` lists those that are");
}

GHashTable *functions_find(const struct profile *profile, const char *typed, GError **error)
{
    bool (*const tests[])(const struct function *, const char *) = {is_called, is_called_loosely,
                                                                    matches};
    g_autofree char *name = g_strstrip(g_strdup(typed));
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    for (size_t test = 0; test < G_N_ELEMENTS(tests); test++) {
        for (guint i = 0; i < profile->functions->len; i++)
            if (tests[test](profile->functions->pdata[i], name))
                g_hash_table_add(found, profile->functions->pdata[i]);
        if (g_hash_table_size(found))
            return g_steal_pointer(&found);
    }
    fail_to_find(profile, name, error);
    return NULL;
}

static bool is_in_one_of(const struct place *place, const void *functions)
{
    return g_hash_table_contains((GHashTable *)functions, place->frame->function);
}

GPtrArray *functions_rows(const struct profile *profile, GHashTable *functions, bool full_names)
{
    struct selection selection = {.admits = is_in_one_of, .data = functions};
    GPtrArray *rows = rows_selected(profile, keys, full_names, selection);
    rows_sort_by_total(profile, rows);
    return rows;
}
