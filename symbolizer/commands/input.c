#include "commands/input.h"

#include "model/buckets.h"
#include "read/read.h"
#include "symbols/symbols.h"

void input_clear(struct input *input)
{
    g_strfreev(input->paths);
    g_free(input->binary);
    g_free(input->search.sysroot);
    g_strfreev(input->search.folders);
}

bool input_parse(struct input *input, const struct command *command, const GOptionEntry *entries,
                 char **argv, GError **error)
{
    const GOptionEntry shared[] = {
        {"binary", 0, 0, G_OPTION_ARG_FILENAME, &input->binary,
         "The file that CSV histograms are of", "ELF"},
        {"sysroot", 0, 0, G_OPTION_ARG_FILENAME, &input->search.sysroot,
         "Look for the profile's files under DIR", "DIR"},
        {"search", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &input->search.folders,
         "Look for binaries and debug files in DIR too", "DIR"},
        {"full-names", 0, 0, G_OPTION_ARG_NONE, &input->full_names,
         "Leave nothing out of function names", NULL},
        {0},
    };
    g_autoptr(GOptionContext) options = command_options(command, entries);
    g_option_context_add_main_entries(options, shared, NULL);
    input->paths = command_parse(options, argv, error);
    return input->paths != NULL;
}

static void say_newest(const char *folder)
{
    command_say("reading the newest profile, in %s/", folder);
}

struct profile *input_load_unnamed(const struct input *input, GError **error)
{
    struct read_options options = {.binary = input->binary, .on_newest = say_newest};
    return read_profiles((const char *const *)input->paths, &options, error);
}

struct profile *input_load(const struct input *input, GError **error)
{
    struct profile *profile = input_load_unnamed(input, error);
    if (profile) {
        buckets_probe(profile);
        symbols_name(profile, &input->search);
        buckets_rename(profile);
    }
    return profile;
}
