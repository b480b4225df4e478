#include "export/c_text.h"

#include <math.h>
#include <string.h>

enum { NUMBERS_PER_LINE = 4 };

void bnn_write_c_string(FILE *out, const char *text) {
    fputc('"', out);
    for (const unsigned char *s = (const unsigned char *)text; *s; s++) {
        if (*s == '\n') {
            fputs("\\n\"\n    \"", out);
        } else if (*s < ' ' || *s > '~' || strchr("\"\\?*", *s)) {
            fprintf(out, "\\%03o", *s);
        } else {
            fputc(*s, out);
        }
    }
    fputc('"', out);
}

void bnn_write_c_numbers(FILE *out, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        fputs(i % NUMBERS_PER_LINE ? " " : "\n    ", out);
        if (isfinite(numbers[i])) {
            fprintf(out, "%.17g,", numbers[i]);
        } else {
            fputs(isnan(numbers[i]) ? "NAN," : numbers[i] < 0 ? "-INFINITY," : "INFINITY,", out);
        }
    }
}
