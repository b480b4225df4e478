#include "cli/csv_writer.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { USUAL_DIGITS = 10, SPREAD_DIGITS = 7 };

static void start_cell(bnn_csv_writer *writer) {
    if (writer->inside_row) fputc(',', writer->stream);
    writer->inside_row = true;
}

/* A spreadsheet runs such a cell even inside quotes. A signed number is no formula. */
static bool is_formula(const char *text) {
    if (!text[0] || !text[1] || !strchr("=+-@", text[0])) return false;
    char *end = NULL;
    (void)strtod(text, &end);
    bool digits_only = !text[1 + strspn(text + 1, "0123456789.,% ")];
    return !strchr("+-", text[0]) || (*end && !digits_only);
}

static void write_text(bnn_csv_writer *writer, const char *text, bool quoted) {
    start_cell(writer);
    size_t length = strlen(text);
    bool formula = is_formula(text);
    quoted |=
        strpbrk(text, ",;\t\"\r\n") || (length && (text[0] == ' ' || text[length - 1] == ' '));
    if (quoted) fputc('"', writer->stream);
    if (formula) fputc('\'', writer->stream);
    writer->defused += formula;
    for (; *text; text++) {
        if (*text == '"') fputc('"', writer->stream);
        fputc(*text, writer->stream);
    }
    if (quoted) fputc('"', writer->stream);
}

void bnn_csv_label(bnn_csv_writer *writer, const char *text) {
    static const char *const missing[] = {"", "NA", "NaN", "n/a", "#N/A"};
    bool ambiguous = false;
    for (size_t i = 0; i < sizeof missing / sizeof *missing; i++) {
        ambiguous |= strcasecmp(text, missing[i]) == 0;
    }
    write_text(writer, text, ambiguous);
}

void bnn_csv_copy(bnn_csv_writer *writer, const char *text) {
    write_text(writer, text, false);
}

void bnn_csv_number(bnn_csv_writer *writer, double value, double spread) {
    start_cell(writer);
    if (!isfinite(value)) {
        fputs(isnan(value) ? "NA" : value > 0 ? "Inf" : "-Inf", writer->stream);
        return;
    }
    double digits = spread > 0 ? ceil(log10(fabs(value) / spread)) + SPREAD_DIGITS : 0;
    fprintf(writer->stream, "%.*g", (int)fmin(fmax(digits, USUAL_DIGITS), DBL_DECIMAL_DIG),
            value + 0.0);
}

void bnn_csv_end_row(bnn_csv_writer *writer) {
    fputc('\n', writer->stream);
    writer->inside_row = false;
}
