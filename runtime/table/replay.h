/* Lets several readers take the same table in turn, even from standard input. */
#ifndef BNN_TABLE_REPLAY_H
#define BNN_TABLE_REPLAY_H

#include "core/error.h"

/* Call it before opening reader `index` of `count`. Standard input becomes a temporary file; a pipe
 * by any other name is refused. With one reader it does nothing. */
bool bnn_replay_input(const char *path, size_t index, size_t count, bnn_error *error);

#endif
