#include "table/levels.h"

#include "table/cell.h"

#include <string.h>

static size_t look_up(bnn_levels *levels, const char *key) {
    return levels->fixed ? bnn_labels_find(&levels->labels, key)
                         : bnn_labels_add(&levels->labels, key);
}

bool bnn_levels_index(bnn_levels *levels, const char *text, char decimal, double *index) {
    char spelling[BNN_LEVEL_NUMBER_BYTES];
    const char *key = bnn_cell_level(text, decimal, spelling);
    size_t found = bnn_labels_find(&levels->labels, key);
    if (found == BNN_ABSENT) {
        char *normal = bnn_label_normalize(key, false);
        if (!normal) return false;
        found = look_up(levels, normal);
        free(normal);
    }
    /* 1,5 may have been plain text in the training file, whose decimal mark was the point. */
    if (found == BNN_ABSENT && levels->fixed) found = bnn_labels_find(&levels->labels, text);
    *index = found == BNN_ABSENT ? -1 : (double)found;
    return found != BNN_ABSENT || levels->fixed;
}

bool bnn_levels_fix(bnn_levels *levels, const bnn_column *column, bnn_error *error) {
    for (size_t i = 0; i < column->level_count; i++) {
        double index = 0;
        if (!bnn_levels_index(levels, column->levels[i], '.', &index))
            return bnn_fail_memory(error);
        if (index != (double)i) {
            return bnn_fail(error, "the levels '%s' and '%s' of column '%s' are the same",
                            column->levels[(size_t)index], column->levels[i], column->name);
        }
    }
    levels->fixed = column->level_count > 0;
    return true;
}

typedef struct {
    const char *text;
    double number; /* 0 unless all the levels are numbers */
    size_t index;
} ranked_level;

static int compare_levels(const void *left, const void *right) {
    const ranked_level *a = left, *b = right;
    if (a->number != b->number) return a->number < b->number ? -1 : 1;
    return strcmp(a->text, b->text);
}

bool bnn_levels_sort(const bnn_levels *levels, bnn_pool *pool, bnn_column *column, double *cells,
                     size_t rows) {
    size_t count = levels->labels.count;
    bnn_pool scratch = {0};
    ranked_level *ranked = bnn_pool_alloc(&scratch, count, sizeof *ranked);
    double *ranks = bnn_pool_doubles(&scratch, count);
    const char **sorted = bnn_pool_alloc(pool, count, sizeof *sorted);
    bool ok = ranked && ranks && sorted, all_numbers = true;
    if (ok) {
        for (size_t i = 0; i < count; i++) {
            ranked[i] = (ranked_level){levels->labels.items[i], 0, i};
            all_numbers = all_numbers && bnn_cell_number(ranked[i].text, '.', &ranked[i].number);
        }
        for (size_t i = 0; i < count && !all_numbers; i++) ranked[i].number = 0;
        qsort(ranked, count, sizeof *ranked, compare_levels);
        for (size_t i = 0; i < count; i++) {
            sorted[i] = bnn_pool_copy(pool, ranked[i].text, strlen(ranked[i].text) + 1, 1);
            ranks[ranked[i].index] = (double)i;
        }
        for (size_t row = 0; row < rows; row++) cells[row] = ranks[(size_t)cells[row]];
        column->levels = sorted;
        column->level_count = count;
    }
    bnn_pool_free(&scratch);
    return ok && !pool->failed;
}
