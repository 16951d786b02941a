#include "model/keys.h"

#include <inttypes.h>

const char *function_name(const struct function *function, bool full_names)
{
    return full_names && function->full_name ? function->full_name : function->name;
}

#define TEXT_FIELD(id, value)                              \
    static const char *get_##id(const struct place *place) \
    {                                                      \
        return place->value;                               \
    }                                                      \
    static const struct field id##_field = {.name = #id, .text = get_##id}

#define NUMBER_FIELD(id, value)                        \
    static int64_t get_##id(const struct place *place) \
    {                                                  \
        return place->value;                           \
    }                                                  \
    static const struct field id##_field = {.name = #id, .number = get_##id}

TEXT_FIELD(function, frame->function->name);
TEXT_FIELD(symbol, frame->function->symbol);
TEXT_FIELD(file, frame->function->file);
TEXT_FIELD(module, location->module->name);
TEXT_FIELD(path, location->module->path);
TEXT_FIELD(build_id, location->module->build_id);
TEXT_FIELD(program, sample->thread->process->program);
TEXT_FIELD(host, sample->thread->process->host);
NUMBER_FIELD(pid, sample->thread->process->pid);
NUMBER_FIELD(parent_pid, sample->thread->process->parent_pid);
NUMBER_FIELD(tid, sample->thread->tid);

static const char *get_command(const struct place *place)
{
    return place->sample->thread->process->command;
}

static const struct field command_field = {.name = "command", .text = get_command, .is_long = true};

/* Each process has an anonymous module of its own, but nothing in a row would tell them apart. */
static bool is_anonymous(const struct place *place)
{
    return place->location->module->kind == MODULE_ANONYMOUS;
}

static struct identity identify_function(const struct place *place)
{
    if (is_anonymous(place))
        return (struct identity){.object = function_name(place->frame->function, true)};
    return (struct identity){.object = place->frame->function};
}

static char *name_function(const struct place *place, bool full_names)
{
    return g_strdup(function_name(place->frame->function, full_names));
}

static struct identity identify_module(const struct place *place)
{
    return (struct identity){.object = is_anonymous(place) ? NULL : place->location->module};
}

static char *name_module(const struct place *place, G_GNUC_UNUSED bool full_names)
{
    return g_strdup(get_module(place));
}

static struct identity identify_address(const struct place *place)
{
    return (struct identity){.object = place->location};
}

static char *name_address(const struct place *place, bool full_names)
{
    if (place->location->module->kind == MODULE_MARKER)
        return name_module(place, full_names);
    return g_strdup_printf("0x%" PRIx64, place->location->address);
}

static struct identity identify_thread(const struct place *place)
{
    return (struct identity){.object = place->sample->thread};
}

static char *name_or_unnamed(const char *name)
{
    return g_strdup(name && *name ? name : "[unnamed]");
}

static char *name_thread(const struct place *place, G_GNUC_UNUSED bool full_names)
{
    return name_or_unnamed(place->sample->thread->name);
}

static struct identity identify_process(const struct place *place)
{
    return (struct identity){.object = place->sample->thread->process};
}

static char *name_process(const struct place *place, G_GNUC_UNUSED bool full_names)
{
    return name_or_unnamed(get_program(place));
}

const struct key keys[] = {
    {
        .name = "function",
        .plural = "functions",
        .has_callers = true,
        .has_inlining = true,
        .identify = identify_function,
        .name_row = name_function,
        .columns = {&module_field},
        .details = {&symbol_field, &file_field},
    },
    {
        .name = "module",
        .plural = "modules",
        .has_callers = true,
        .identify = identify_module,
        .name_row = name_module,
        .columns = {&path_field},
        .details = {&build_id_field},
    },
    {
        .name = "address",
        .plural = "addresses",
        .identify = identify_address,
        .name_row = name_address,
        .columns = {&function_field, &module_field},
    },
    {
        .name = "thread",
        .plural = "threads",
        .identify = identify_thread,
        .name_row = name_thread,
        .columns = {&tid_field, &pid_field, &program_field},
    },
    {
        .name = "process",
        .plural = "processes",
        .identify = identify_process,
        .name_row = name_process,
        .columns = {&pid_field, &command_field},
        .details = {&parent_pid_field, &host_field},
    },
    {0},
};
