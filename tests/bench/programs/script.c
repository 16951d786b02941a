/* An interpreter of assignments: it generates a script, then scans, parses and evaluates it over
 * and over. Its branches are skewed, as real ones are. Usage: script [ROUNDS [SEED]] */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum kind {
    END,
    NUMBER,
    NAME,
    STRING,
    PLUS,
    MINUS,
    TIMES,
    OVER,
    MODULO,
    LESS,
    MORE,
    EQUAL,
    AND,
    OR,
    NOT,
    OPEN,
    CLOSE,
    ASSIGN,
    SEMICOLON,
    QUESTION,
    COLON
};
enum {
    TEXT_SIZE = 1 << 14,
    SLOTS = 256,
    LONGEST_NAME = 23
};

struct token {
    enum kind kind;
    const char *start;
    int length;
    int64_t number;
};

struct variable {
    char name[LONGEST_NAME + 1];
    int length;
    int64_t value;
};

struct parser {
    const char *at;
    struct token token;
    int line, errors;
    struct variable variables[SLOTS];
};

static void complain(struct parser *parser, const char *what)
{
    if (parser->errors++ < 10)
        fprintf(stderr, "line %d: %s\n", parser->line, what);
}

static int is_letter(char c)
{
    return (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || (c >= 'a' && c <= 'z');
}

static int is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static void skip_blanks(struct parser *parser)
{
    for (;; parser->at++) {
        char c = *parser->at;
        if (c == '#') {
            parser->at += strcspn(parser->at, "\n") - 1;
        } else if (c == '/' && parser->at[1] == '*') {
            const char *end = strstr(parser->at, "*/");
            if (!end)
                return complain(parser, "unended comment");
            parser->at = end + 1;
        } else if (c == '\n') {
            parser->line++;
        } else if (c != '\t' && c != '\r' && c != ' ') {
            return;
        }
    }
}

static void scan_number(struct parser *parser)
{
    int64_t number = 0;
    if (parser->at[0] == '0' && parser->at[1] == 'x') {
        char *end;
        number = strtoll(parser->at, &end, 16);
        parser->at = end;
    }
    for (; is_digit(*parser->at); parser->at++) {
        if (number > INT64_MAX / 10 - 1) {
            complain(parser, "number too large");
            number = 0;
        }
        number = number * 10 + (*parser->at - '0');
    }
    parser->token.number = number;
}

static void scan_string(struct parser *parser)
{
    for (parser->at++; *parser->at != '"'; parser->at++) {
        if (!*parser->at)
            return complain(parser, "unended string");
        parser->at += *parser->at == '\\' && parser->at[1];
    }
    parser->at++;
}

static enum kind scan_operator(struct parser *parser)
{
    switch (*parser->at++) {
    case '+':
        return PLUS;
    case '-':
        return MINUS;
    case '*':
        return TIMES;
    case '/':
        return OVER;
    case '%':
        return MODULO;
    case '<':
        return LESS;
    case '>':
        return MORE;
    case '&':
        return AND;
    case '|':
        return OR;
    case '!':
        return NOT;
    case '(':
        return OPEN;
    case ')':
        return CLOSE;
    case ';':
        return SEMICOLON;
    case '?':
        return QUESTION;
    case ':':
        return COLON;
    case '=':
        if (*parser->at != '=')
            return ASSIGN;
        parser->at++;
        return EQUAL;
    default:
        complain(parser, "stray character");
        return END;
    }
}

static void advance(struct parser *parser)
{
    skip_blanks(parser);
    struct token *token = &parser->token;
    token->start = parser->at;
    if (!*parser->at) {
        token->kind = END;
    } else if (*parser->at == '"') {
        token->kind = STRING;
        scan_string(parser);
    } else if (is_digit(*parser->at)) {
        token->kind = NUMBER;
        scan_number(parser);
    } else if (is_letter(*parser->at)) {
        token->kind = NAME;
        while (is_letter(*parser->at) || is_digit(*parser->at))
            parser->at++;
    } else {
        token->kind = scan_operator(parser);
    }
    token->length = (int)(parser->at - token->start);
}

static void expect(struct parser *parser, enum kind kind)
{
    if (parser->token.kind != kind)
        complain(parser, "unexpected token");
    advance(parser);
}

static int is_called(const struct variable *variable, const char *name, int length)
{
    if (variable->length != length)
        return 0;
    for (int i = 0; i < length; i++)
        if (variable->name[i] != name[i])
            return 0;
    return 1;
}

static struct variable *look_up(struct parser *parser)
{
    const char *name = parser->token.start;
    int length = parser->token.length;
    if (length > LONGEST_NAME) {
        complain(parser, "name too long");
        length = LONGEST_NAME;
    }
    unsigned hash = 0;
    for (int i = 0; i < length; i++)
        hash = hash * 31 + (unsigned char)name[i];
    for (;; hash++) {
        struct variable *variable = &parser->variables[hash % SLOTS];
        if (!variable->length) {
            memcpy(variable->name, name, (size_t)length);
            variable->length = length;
        }
        if (is_called(variable, name, length))
            return variable;
    }
}

static int64_t expression(struct parser *parser, int least);

static int64_t operand(struct parser *parser)
{
    enum kind kind = parser->token.kind;
    int64_t value = 0;
    if (kind == MINUS || kind == NOT) {
        advance(parser);
        value = operand(parser);
        return kind == NOT ? !value : -value;
    }
    if (kind == OPEN) {
        advance(parser);
        value = expression(parser, 1);
        expect(parser, CLOSE);
        return value;
    }
    if (kind == STRING)
        value = parser->token.length - 2;
    else if (kind == NUMBER)
        value = parser->token.number;
    else if (kind == NAME)
        value = look_up(parser)->value;
    else
        complain(parser, "expected a value");
    advance(parser);
    return value;
}

static int precedence(enum kind kind)
{
    if (kind == QUESTION)
        return 1;
    if (kind == AND || kind == OR)
        return 2;
    if (kind == LESS || kind == MORE || kind == EQUAL)
        return 3;
    if (kind == TIMES || kind == OVER || kind == MODULO)
        return 5;
    return kind == PLUS || kind == MINUS ? 4 : 0;
}

static int64_t apply(enum kind kind, int64_t left, int64_t right)
{
    switch (kind) {
    case OVER:
        return right ? left / right : 0;
    case MODULO:
        return right ? left % right : 0;
    case TIMES:
        return (left & 0xfffff) * (right & 0xfffff);
    case LESS:
        return left < right;
    case MORE:
        return left > right;
    case EQUAL:
        return left == right;
    case AND:
        return left && right;
    case OR:
        return left || right;
    case MINUS:
        return left - right;
    default:
        return left + right;
    }
}

static int64_t expression(struct parser *parser, int least)
{
    int64_t left = operand(parser);
    while (precedence(parser->token.kind) >= least) {
        enum kind kind = parser->token.kind;
        advance(parser);
        int64_t right = expression(parser, precedence(kind) + 1);
        if (kind == QUESTION) {
            expect(parser, COLON);
            int64_t other = expression(parser, 1);
            left = left ? right : other;
        } else {
            left = apply(kind, left, right);
        }
    }
    return left;
}

static uint64_t evaluate(struct parser *parser, const char *text)
{
    uint64_t sum = 0;
    parser->at = text;
    parser->line = 1;
    for (advance(parser); parser->token.kind == NAME;) {
        struct variable *variable = look_up(parser);
        advance(parser);
        expect(parser, ASSIGN);
        variable->value = expression(parser, 1) & 0xffffff;
        expect(parser, SEMICOLON);
        sum = sum * 3 + (uint64_t)variable->value;
    }
    return sum;
}

static unsigned pick(unsigned *seed, unsigned choices)
{
    return (unsigned)rand_r(seed) % choices;
}

static void generate(char *text, unsigned seed)
{
    static const char *const names[] = {"total", "count", "price", "limit", "width", "index"};
    static const char *const rare[] = {"(count < 9 ? 1 : 0x20)", "\"a \\\" b\"", "-price % 7",
                                       "/* note */ !limit", "(width == 3 | index / 2)"};
    for (char *at = text; at < text + TEXT_SIZE - 256;) {
        at += sprintf(at, "%s = %s", names[pick(&seed, 6)], names[pick(&seed, 6)]);
        for (unsigned terms = 3; terms; terms--) {
            unsigned choice = pick(&seed, 100);
            at += sprintf(at, " %c ", pick(&seed, 25) ? '+' : '*');
            if (choice < 2)
                at += sprintf(at, "%s", rare[pick(&seed, 5)]);
            else if (choice < 8)
                at += sprintf(at, "%u", pick(&seed, 1000));
            else
                at += sprintf(at, "%s", names[pick(&seed, 6)]);
        }
        at += sprintf(at, pick(&seed, 50) ? ";\n" : "; # checked\n");
    }
}

int main(int argc, char **argv)
{
    static char text[TEXT_SIZE];
    static struct parser parser;
    generate(text, argc > 2 ? (unsigned)strtol(argv[2], NULL, 10) : 1);
    uint64_t sum = 0;
    for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 10000; rounds > 0; rounds--)
        sum += evaluate(&parser, text);
    printf("%llx\n", (unsigned long long)sum);
    return parser.errors != 0;
}
