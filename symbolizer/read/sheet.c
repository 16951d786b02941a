#include "read/sheet.h"

#include <csv.h>
#include <string.h>

#include "model/error.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LONGEST_LINE (1 << 20)
#define LONGEST_QUOTATION 40

/* The table's first line, up to a separator: its header, or else a row. */
#define FIRST_LINE                                                                   \
    "(*ANYCRLF)^(?:" BYTE_ORDER_MARK ")?(?|"                                         \
    "(?=.*address)(?=.*count)(?:.*[,;\t])?? *\"? *(?:address|count) *\"? *([,;\t])|" \
    " *\"?0x[0-9a-f]+\"? *([,;\t]) *\"?[0-9])"

struct sheet {
    const char *name;
    char separator;
    size_t line;
    GPtrArray *cells; /* of the row being read */
    guint address_column, count_column, columns;
    GArray *buckets;
    bool is_bare_hex;  /* an address without 0x can only be hexadecimal */
    GError *ambiguity; /* about the first that could also be decimal */
    GError *error;
};

/* Returns text in which ASCII is itself, or NULL. */
static GString *decode(const char *bytes, size_t size)
{
    const char *encoding = NULL;
    if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || (bytes[0] && !bytes[1])))
        encoding = "UTF-16LE";
    else if (size >= 2 && (memcmp(bytes, "\xfe\xff", 2) == 0 || (!bytes[0] && bytes[1])))
        encoding = "UTF-16BE";
    if (!encoding)
        return g_string_new_len(bytes, (gssize)size);
    gsize used, length;
    g_autofree char *text = g_convert(bytes, (gssize)size, "UTF-8", encoding, &used, &length, NULL);
    return text ? g_string_new_len(text, (gssize)length) : NULL;
}

static bool find_table(const GString *text, size_t *start, char *separator)
{
    static GRegex *first_line;
    if (!first_line)
        first_line =
            g_regex_new(FIRST_LINE, G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!text || !g_regex_match_full(first_line, text->str, (gssize)MIN(text->len, SHEET_HEAD_SIZE),
                                     0, 0, &match, NULL))
        return false;
    int begin, end;
    g_match_info_fetch_pos(match, 0, &begin, &end);
    *start = (size_t)begin;
    g_match_info_fetch_pos(match, 1, &begin, &end);
    *separator = text->str[begin];
    return true;
}

bool sheet_recognize(const char *head, size_t size)
{
    g_autoptr(GString) text = decode(head, size);
    size_t start;
    char separator;
    return find_table(text, &start, &separator);
}

static bool parse_address(const char *cell, uint64_t *address)
{
    const char *digits = g_ascii_strncasecmp(cell, "0x", 2) == 0 ? cell + 2 : cell;
    return g_ascii_string_to_unsigned(digits, 16, 0, UINT64_MAX, address, NULL);
}

/* As in 3.151E+03, if that is a whole number. */
static bool parse_scientific(const char *text, uint64_t *count)
{
    if (!g_regex_match_simple("^[0-9](\\.[0-9]+)?e\\+?(0?[0-9]|1[0-4])$", text,
                              G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return false;
    double value = g_ascii_strtod(text, NULL);
    *count = (uint64_t)value;
    return value == (double)*count;
}

/* Also takes 1,234 and 1234.00, or, from a sheet with semicolons, 1.234 and 1234,00. */
static bool parse_count(const char *cell, char separator, uint64_t *count)
{
    if (g_ascii_string_to_unsigned(cell, 10, 0, UINT64_MAX, count, NULL))
        return true;
    static GRegex *formatted;
    if (!formatted)
        formatted = g_regex_new(
            "^([0-9]+|[1-9][0-9]{0,2}(?:(?:[, ']|\xc2\xa0|\xe2\x80\xaf)[0-9]{3})+)(?:\\.00?)?$",
            G_REGEX_RAW, 0, NULL);
    g_autofree char *text = g_strdup(cell);
    for (char *at = text; separator == ';' && (at = strpbrk(at, ",.")); at++)
        *at = *at == ',' ? '.' : ',';
    if (!g_regex_match(formatted, text, 0, NULL))
        return parse_scientific(text, count);
    g_autoptr(GString) digits = g_string_new(NULL);
    for (const char *at = text; *at && *at != '.'; at++)
        if (g_ascii_isdigit(*at))
            g_string_append_c(digits, *at);
    return g_ascii_string_to_unsigned(digits->str, 10, 0, UINT64_MAX, count, NULL);
}

static const char *cell_at(const struct sheet *sheet, guint column)
{
    return column < sheet->cells->len ? sheet->cells->pdata[column] : "";
}

static gboolean is_titled(gconstpointer cell, gconstpointer title)
{
    return g_ascii_strcasecmp(cell, title) == 0;
}

/* Files that were joined have a header each. */
static bool take_header(struct sheet *sheet)
{
    guint address, count;
    if (!g_ptr_array_find_with_equal_func(sheet->cells, "address", is_titled, &address) ||
        !g_ptr_array_find_with_equal_func(sheet->cells, "count", is_titled, &count))
        return false;
    sheet->address_column = address;
    sheet->count_column = count;
    sheet->columns = sheet->cells->len;
    return true;
}

static void refuse(struct sheet *sheet, const char *expected, const char *cell)
{
    g_autofree char *start = g_strndup(cell, LONGEST_QUOTATION);
    g_autofree char *shown = g_strescape(start, NULL);
    (void)FAIL(&sheet->error, "%s:%zu: expected %s, not \"%s\"", sheet->name, sheet->line, expected,
               shown);
}

/* One letter settles the base of the whole column. A lone E may be a spreadsheet's exponent. */
static void judge_base(struct sheet *sheet, const char *address)
{
    if (strpbrk(address, "xX"))
        return;
    const char *rest = address + strspn(address, "0123456789");
    bool has_exponent = rest > address && g_ascii_toupper(*rest) == 'E' && rest[1] &&
                        !rest[1 + strspn(rest + 1, "0123456789")];
    if (*rest && !has_exponent)
        sheet->is_bare_hex = true;
    else if (!sheet->ambiguity)
        (void)FAIL(&sheet->ambiguity,
                   "%s:%zu: expected 0x before \"%.*s\", which could also be decimal; write "
                   "addresses in hexadecimal, like 0x1140",
                   sheet->name, sheet->line, LONGEST_QUOTATION, address);
}

static void take_row(struct sheet *sheet)
{
    const char *address = cell_at(sheet, sheet->address_column);
    const char *count = cell_at(sheet, sheet->count_column);
    struct bucket bucket;
    if (take_header(sheet) || (!*address && !*count))
        return;
    if (!parse_address(address, &bucket.address))
        refuse(sheet, "a hexadecimal address like 0x1140", address);
    else if (!parse_count(count, sheet->separator, &bucket.count))
        refuse(sheet, "a whole count like 412", count);
    else if (*cell_at(sheet, sheet->columns))
        refuse(sheet, "the end of the row", cell_at(sheet, sheet->columns));
    else if (bucket.count > 0)
        g_array_append_val(sheet->buckets, bucket);
    if (!sheet->error)
        judge_base(sheet, address);
}

static void on_cell(void *bytes, size_t size, void *data)
{
    struct sheet *sheet = data;
    char *cell = size ? g_utf8_make_valid(bytes, (gssize)size) : g_strdup("");
    g_ptr_array_add(sheet->cells, g_strstrip(cell));
}

static void on_row(int terminator, void *data)
{
    (void)terminator;
    struct sheet *sheet = data;
    if (!sheet->error)
        take_row(sheet);
    g_ptr_array_set_size(sheet->cells, 0);
}

/* Returns where the line that starts at `at` ends: after its LF, CR or both. */
static size_t end_of_line(const GString *text, size_t at)
{
    while (at < text->len && text->str[at] != '\n' && text->str[at] != '\r')
        at++;
    return MIN(at + (text->str[at] == '\r' && text->str[at + 1] == '\n' ? 2 : 1), text->len);
}

/* libcsv gets a line at a time, so that an error can name its line. */
static void parse_lines(struct sheet *sheet, const GString *text, size_t start)
{
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)sheet->separator);
    for (size_t at = 0, end; at < text->len && !sheet->error; at = end) {
        end = end_of_line(text, at);
        sheet->line++;
        if (end - at > LONGEST_LINE) {
            (void)FAIL(&sheet->error,
                       "%s:%zu: the line is over 1 MiB, the limit; copy or save the file again",
                       sheet->name, sheet->line);
            break;
        }
        if (strncmp(text->str + at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
            at += strlen(BYTE_ORDER_MARK);
        if (at >= start &&
            csv_parse(&parser, text->str + at, end - at, on_cell, on_row, sheet) != end - at &&
            !sheet->error)
            (void)FAIL(&sheet->error, "%s:%zu: %s", sheet->name, sheet->line,
                       csv_strerror(csv_error(&parser)));
    }
    csv_fini(&parser, on_cell, on_row, sheet);
    csv_free(&parser);
}

GArray *sheet_parse(const char *bytes, size_t size, const char *name, GError **error)
{
    g_autoptr(GString) text = decode(bytes, size);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(struct bucket));
    struct sheet sheet = {
        .name = name, .cells = cells, .count_column = 1, .columns = 2, .buckets = buckets};
    size_t start;
    if (find_table(text, &start, &sheet.separator))
        parse_lines(&sheet, text, start);
    else
        (void)FAIL(&sheet.error, "%s is not text with the header Address,Count; save it as CSV",
                   name);
    if (!sheet.error && !sheet.is_bare_hex)
        sheet.error = g_steal_pointer(&sheet.ambiguity);
    g_clear_error(&sheet.ambiguity);
    if (!sheet.error)
        return g_steal_pointer(&buckets);
    g_propagate_error(error, sheet.error);
    return NULL;
}
