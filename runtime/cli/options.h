/* Options that several commands share. */
#ifndef BNN_CLI_OPTIONS_H
#define BNN_CLI_OPTIONS_H

#include "cli/command.h"

/* --set. It fills a bnn_pairs. */
extern const bnn_option_group bnn_set_group;

/* Reads the MODEL operand, or takes the built-in model, and gives it the constants. */
bool bnn_call_source(bnn_call *call, const char *path, bnn_pairs constants, bnn_source *source,
                     bnn_error *error);

/* --column, --encoding, --decimal and --missing. It fills a bnn_read_flags. */
extern const bnn_option_group bnn_read_group;

typedef struct {
    bnn_pairs columns;
    const char *encoding;
    int decimal, missing;
} bnn_read_flags;

/* How to read a table. `saved` is a fit's, or NULL. Its --column pairs hold unless the flags name
 * the same column; its other options described another file and do not carry over. */
bool bnn_read_options_from(const bnn_read_flags *flags, const bnn_read_options *saved,
                           bnn_pool *pool, bnn_read_options *options, bnn_error *error);

/* --threads. It fills a size_t, which stays 0 for "the cores available". */
extern const bnn_option_group bnn_threads_group;

#endif
