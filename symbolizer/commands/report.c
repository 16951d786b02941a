#include "views/report.h"

#include "commands/input.h"
#include "model/choice.h"
#include "model/error.h"
#include "model/keys.h"
#include "preload/host/settings.h"

#define DEFAULT_LIMIT 25

static char **key_names(void)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const struct key *key = keys; key->name; key++)
        g_strv_builder_add(names, key->name);
    return g_strv_builder_end(names);
}

static bool parse_limit(const char *text, guint *limit, GError **error)
{
    uint64_t number;
    if (!settings_parse_number(text, &number))
        return FAIL_USAGE(error, "bad --limit '%s'; expected a number of rows, or 0 for all", text);
    *limit = (guint)MIN(number, G_MAXUINT);
    return true;
}

static bool report(char **argv, GError **error)
{
    g_auto(GStrv) names = key_names();
    g_autofree char *key_list = choice_list((const char *const *)names);
    g_autofree char *by = NULL, *limit = NULL;
    gboolean as_json = FALSE;
    const GOptionEntry entries[] = {
        {"by", 0, 0, G_OPTION_ARG_FILENAME, &by, key_list, "KEY"},
        {"limit", 'n', 0, G_OPTION_ARG_FILENAME, &limit,
         "Show N rows; 0 for all (default " G_STRINGIFY(DEFAULT_LIMIT) ", in JSON all)", "N"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON", NULL},
        {0},
    };
    g_auto(Input) input = {0};
    if (!input_parse(&input, &report_command, entries, argv, error))
        return false;

    int key = by ? choice_find("--by key", by, (const char *const *)names, error) : 0;
    guint rows = as_json ? 0 : DEFAULT_LIMIT;
    if (key < 0 || (limit && !parse_limit(limit, &rows, error)))
        return false;
    g_autoptr(Profile) profile = input_load(&input, error);
    if (!profile)
        return false;
    struct report_options options = {&keys[key], rows, input.full_names};
    (as_json ? report_print_json : report_print)(stdout, profile, &options);
    return true;
}

static int report_main(G_GNUC_UNUSED int argc, char **argv, GError **error)
{
    return report(argv, error) ? 0 : command_status(*error);
}

const struct command report_command = {
    .name = "report",
    .operands = "[PROFILE...]",
    .summary = "Show where the time went",
    .details = INPUT_HELP "Examples:\n"
                          "  stipple report\n"
                          "  stipple report --by thread stipple.app.1234\n"
                          "  stipple report --binary ./app histogram.csv",
    .main = report_main,
};
