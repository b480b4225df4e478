/* Which rows each refit holds out. */
#ifndef BNN_COMPARE_FOLDS_H
#define BNN_COMPARE_FOLDS_H

#include "sweep/sweep.h"

#include <stdint.h>

typedef struct {
    size_t count, rows;
    bool forward; /* a fold is fitted to earlier rows only */
    /* Per row, the fold that holds it out, from 1. The earliest rows of forward folds have 0. */
    size_t *fold_of;
} folds;

/* `by` is k-fold, group or forward; the last two go by table->keys. There are fewer folds than
 * wanted where there are too few rows, groups or times. */
bool make_folds(bnn_pool *pool, const bnn_table *table, bnn_ranked_by by, size_t wanted,
                uint64_t seed, folds *made, bnn_error *error);

/* Each lists rows in the table's order, and returns how many. */
size_t training_rows(const folds *all, size_t fold, size_t *rows);
size_t held_out_rows(const folds *all, size_t fold, size_t *rows);

#endif
