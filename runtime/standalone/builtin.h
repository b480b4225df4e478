/* What `bnn build` fixes in a standalone executable. The main file that it writes includes this
 * header, which therefore needs no other of the runtime's. */
#ifndef BNN_STANDALONE_BUILTIN_H
#define BNN_STANDALONE_BUILTIN_H

#include "bnn/model.h"

typedef struct {
    const char *path, *text;
    /* Names and values in turn, ending with NULL: those of --set, and of --column. */
    const char *const *constants, *const *headers;
    const char *predictor_code;
} bnn_builtin;

/* The model as compiled for one instruction set. */
typedef struct {
    const char *instructions;
    const bnn_model *models[2]; /* by bnn_precision */
} bnn_variant;

/* Runs a command line, and returns the exit status. */
int bnn_standalone_main(const bnn_builtin *builtin, bnn_variant variant, int argc, char **argv);

#endif
