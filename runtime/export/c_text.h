/* Numbers and users' text in forms that a C99 compiler reads back. */
#ifndef BNN_EXPORT_C_TEXT_H
#define BNN_EXPORT_C_TEXT_H

#include <stdio.h>

/* A string literal in ASCII, a line of it for each line of the text. It is safe in a comment. */
void bnn_write_c_string(FILE *out, const char *text);
/* The entries of an initialiser, each followed by a comma. They need <math.h>. */
void bnn_write_c_numbers(FILE *out, const double *numbers, size_t count);

#endif
