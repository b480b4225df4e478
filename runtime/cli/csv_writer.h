/* Writes CSV that R, pandas and spreadsheets all read back as it was meant. */
#ifndef BNN_CLI_CSV_WRITER_H
#define BNN_CLI_CSV_WRITER_H

#include <stdbool.h>
#include <stdio.h>

/* Zero all but the stream. Write errors are left on the stream. */
typedef struct {
    FILE *stream;
    bool inside_row;
    size_t defused; /* cells that were given an apostrophe, lest a spreadsheet run them */
} bnn_csv_writer;

/* A name or a level. It is quoted if it could be taken for a missing value. */
void bnn_csv_label(bnn_csv_writer *writer, const char *text);
/* A cell copied from a table, where NA or nothing does mean a missing value. */
void bnn_csv_copy(bnn_csv_writer *writer, const char *text);
/* Ten digits, and more where the value dwarfs the spread that it must resolve. NaN is NA. */
void bnn_csv_number(bnn_csv_writer *writer, double value, double spread);
void bnn_csv_end_row(bnn_csv_writer *writer);

#endif
