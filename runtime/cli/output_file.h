/* The file that -o names. It appears whole or not at all, and never takes an input's place. */
#ifndef BNN_CLI_OUTPUT_FILE_H
#define BNN_CLI_OUTPUT_FILE_H

#include "core/pool.h"

#include <stdio.h>

typedef struct {
    FILE *stream;
    const char *path;             /* as the user gave it */
    const char *target, *working; /* NULL where the stream is written directly */
} bnn_output_file;

/* Refuses a path that is one of the inputs, or lies in one that is a folder; an input of "-" is
 * standard input. A path of NULL or "-" is standard output, and a device or a pipe is written
 * directly. Close the file even after a failure. */
bool bnn_output_open(bnn_pool *pool, const char *path, const char *const *inputs,
                     size_t input_count, bnn_output_file *file, bnn_error *error);
/* Fails if a write has failed or the user has interrupted. Call it now and then. */
bool bnn_output_check(const bnn_output_file *file, bnn_error *error);
/* Puts the file in place if `keep`, and otherwise removes what was written and returns false. */
bool bnn_output_close(bnn_output_file *file, bool keep, bnn_error *error);

#endif
