#include "views/report.h"

#include <inttypes.h>

#include "model/rows.h"
#include "views/heading.h"

struct report {
    const struct profile *profile;
    const struct key *key;
    struct weight whole;
    GPtrArray *rows;
    guint shown;
    struct weight rest; /* the self weight of the rows past the limit */
};

static struct report report_of(const struct profile *profile, const struct report_options *options)
{
    const struct key *key = options->key ? options->key : keys;
    GPtrArray *rows = rows_by(profile, key, options->full_names);
    guint shown = options->limit ? MIN(options->limit, rows->len) : rows->len;
    struct weight rest = {0};
    for (guint i = shown; i < rows->len; i++)
        weight_add(&rest, ((const struct row *)rows->pdata[i])->self);
    return (struct report){profile, key, profile_total(profile), rows, shown, rest};
}

static bool is_timed(const struct report *report)
{
    return !report->profile->account.has_no_clock;
}

/* Without call stacks, a total would repeat self or mislead. */
static bool has_totals(const struct report *report)
{
    return report->key->has_callers && is_timed(report);
}

static void add_weight_columns(struct table *table, const struct report *report, const char *title)
{
    table_add_column(table, title, COLUMN_NUMBER);
    table_add_column(table, is_timed(report) ? "time" : "count", COLUMN_NUMBER);
}

static enum column_kind kind_of(const struct field *field)
{
    return field->number ? COLUMN_NUMBER : field->is_long ? COLUMN_BRIEF : COLUMN_TEXT;
}

static void add_columns(struct table *table, const struct report *report)
{
    add_weight_columns(table, report, "self");
    if (has_totals(report))
        add_weight_columns(table, report, "total");
    table_add_column(table, report->key->name, COLUMN_TEXT);
    for (const struct field *const *field = report->key->columns; *field; field++)
        table_add_column(table, (*field)->name, kind_of(*field));
}

static void add_weight(struct table *table, const struct report *report, struct weight weight)
{
    uint64_t part = profile_measure(report->profile, weight);
    uint64_t whole = profile_measure(report->profile, report->whole);
    table_add_cell(table, "%.1f%%", whole ? 100 * (double)part / (double)whole : 0);
    if (is_timed(report))
        table_add_cell(table, "%s", duration_of(weight.ns).text);
    else
        table_add_cell(table, "%" PRIu64, weight.periods);
}

static void add_field(struct table *table, const struct field *field, const struct place *place)
{
    if (field->number) {
        table_add_cell(table, "%" PRId64, field->number(place));
    } else {
        const char *text = field->text(place);
        table_add_cell(table, "%s", text ? text : "");
    }
}

static void add_row(struct table *table, const struct report *report, const struct row *row)
{
    add_weight(table, report, row->self);
    if (has_totals(report))
        add_weight(table, report, row->total);
    table_add_cell(table, "%s%s", row->name, row->is_inlined ? " (inlined)" : "");
    for (const struct field *const *field = report->key->columns; *field; field++)
        add_field(table, *field, &row->place);
}

static void add_rest(struct table *table, const struct report *report)
{
    guint count = report->rows->len - report->shown;
    add_weight(table, report, report->rest);
    if (has_totals(report)) {
        table_add_cell(table, "%s", "");
        table_add_cell(table, "%s", "");
    }
    table_add_cell(table, "(%u more %s)", count,
                   count == 1 ? report->key->name : report->key->plural);
    table_end_row(table);
}

static void print_table(FILE *out, const struct report *report, struct style style)
{
    struct table *table = table_new();
    add_columns(table, report);
    for (guint i = 0; i < report->shown; i++)
        add_row(table, report, report->rows->pdata[i]);
    if (report->shown < report->rows->len)
        add_rest(table, report);
    table_print(out, table, style);
    table_free(table);
}

void report_print(FILE *out, const struct profile *profile, const struct report_options *options)
{
    struct report report = report_of(profile, options);
    struct style style = style_of(out);
    heading_print(out, profile, style);
    fputc('\n', out);
    if (options->full_names)
        style.width = 0;
    if (report.rows->len)
        print_table(out, &report, style);
    else
        fprintf(out, "No samples.%s\n",
                profile->account.notes->len ? "" : " Profile a longer run.");
    g_ptr_array_unref(report.rows);
}

static void set_fields(json_t *object, const struct field *const *fields, const struct place *place)
{
    for (const struct field *field; (field = *fields); fields++)
        json_object_set_new(object, field->name,
                            field->text ? json_of_text(field->text(place))
                                        : json_integer(field->number(place)));
}

static json_t *row_json(const struct report *report, const struct row *row)
{
    json_t *object =
        json_pack("{so sI sI}", "name", json_of_text(row->name), "self",
                  (json_int_t)row->self.periods, "total", (json_int_t)row->total.periods);
    json_object_set_new(object, "self_seconds", json_of_time(report->profile, row->self.ns));
    json_object_set_new(object, "total_seconds", json_of_time(report->profile, row->total.ns));
    if (report->key->has_inlining)
        json_object_set_new(object, "inlined", json_boolean(row->is_inlined));
    set_fields(object, report->key->columns, &row->place);
    set_fields(object, report->key->details, &row->place);
    return object;
}

void report_print_json(FILE *out, const struct profile *profile,
                       const struct report_options *options)
{
    struct report report = report_of(profile, options);
    json_auto_t *object = heading_json(profile);
    json_t *rows = json_array();
    for (guint i = 0; i < report.shown; i++)
        json_array_append_new(rows, row_json(&report, report.rows->pdata[i]));
    json_object_set_new(object, "by", json_string(report.key->name));
    json_object_set_new(object, "omitted", json_integer((json_int_t)report.rest.periods));
    json_object_set_new(object, "rows", rows);
    json_dumpf(object, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fputc('\n', out);
    g_ptr_array_unref(report.rows);
}
