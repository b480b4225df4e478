#include "emit/writer.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void emit(writer *w, const char *format, ...) {
    if (format[0] == '}') w->depth--;
    if (format[0] != '#') fprintf(w->out, "%*s", 4 * w->depth, "");
    va_list arguments;
    va_start(arguments, format);
    vfprintf(w->out, format, arguments);
    va_end(arguments);
    fputc('\n', w->out);
    if (format[strlen(format) - 1] == '{') w->depth++;
}

void emit_blank(writer *w) {
    fputc('\n', w->out);
}

static void find_source_lines(writer *w) {
    for (const char *s = w->c->source->text; *s;) {
        APPEND(w->c, w->source_lines, w->source_line_count, s + strspn(s, " \t"));
        s += strcspn(s, "\r\n");
        s += s[0] == '\r' && s[1] == '\n' ? 2 : s[0] != '\0';
    }
}

void emit_source_line(writer *w, int line) {
    enum { LONGEST = 84 };
    if (!w->source_lines) find_source_lines(w);
    if (!w->source_lines || line < 1 || (size_t)line > w->source_line_count) return;
    const char *text = w->source_lines[line - 1];
    char shown[2 * LONGEST + 1];
    size_t length = 0, i = 0;
    for (; i < LONGEST && text[i] && text[i] != '\r' && text[i] != '\n'; i++) {
        /* Nothing may close the comment, open another or form a trigraph. */
        char byte = text[i], before = text[i ? i - 1 : 0];
        bool is_marker = (before == '*' && byte == '/') || (before == '/' && byte == '*');
        if (is_marker || (before == '?' && byte == '?')) shown[length++] = ' ';
        if (byte >= ' ' && byte <= '~') {
            shown[length++] = byte;
        } else if (((unsigned char)byte & 0xC0) != 0x80) {
            shown[length++] = byte == '\t' ? ' ' : '_';
        }
    }
    emit(w, "/* %d: %.*s%s */", line, (int)length, shown, i == LONGEST ? "..." : "");
}

const char *c_number(compilation *c, double number) {
    if (isnan(number)) return "NAN";
    if (isinf(number)) return number < 0 ? "-INFINITY" : "INFINITY";
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number) break;
    }
    return format_text(c, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
}

const char *c_string(compilation *c, const char *text) {
    char *literal = allocate(c, 4 * strlen(text) + 3, 1), *end = literal;
    *end++ = '"';
    for (const unsigned char *s = (const unsigned char *)text; *s; s++) {
        if (*s < ' ' || *s > '~') {
            end += snprintf(end, sizeof "\\377", "\\%03o", *s);
            continue;
        }
        if (strchr("\"\\?", *s)) *end++ = '\\';
        *end++ = (char)*s;
    }
    *end = '"';
    return literal;
}

const char *c_identifier(compilation *c, const char *name, size_t serial) {
    if (!name) return format_text(c, "t%zu", serial);
    /* The library's macros start with a capital or an underscore, and none of its other names ends
     * in an underscore and digits. */
    bool is_safe = name[0] >= 'a' && name[0] <= 'z';
    char *identifier = format_text(c, "%s%.40s_%zu", is_safe ? "" : "v_", name, serial);
    for (char *s = identifier; *s; s++) {
        if ((unsigned char)*s > '~' || !isalnum((unsigned char)*s)) *s = '_';
    }
    return identifier;
}
