/* Writing C: indented lines, and numbers and users' text in forms that a compiler reads back. */
#ifndef BNN_EMIT_WRITER_H
#define BNN_EMIT_WRITER_H

#include "base/compilation.h"

#include <stdio.h>

typedef struct {
    compilation *c;
    FILE *out;
    int depth;
    const char **source_lines; /* found on first use */
    size_t source_line_count;
} writer;

/* A line that starts with a closing brace, or ends with an opening one, changes the indentation. */
void emit(writer *w, const char *format, ...) BNN_PRINTF(2, 3);
void emit_blank(writer *w);
/* A line of the model, as a comment. */
void emit_source_line(writer *w, int line);

const char *c_number(compilation *c, double number);
const char *c_string(compilation *c, const char *text);
/* Distinct for each serial number, and never a name of C's own. */
const char *c_identifier(compilation *c, const char *name, size_t serial);

#endif
