/* A set of names or levels, each with its index, and the forms in which they are compared. */
#ifndef BNN_TABLE_LABELS_H
#define BNN_TABLE_LABELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BNN_ABSENT SIZE_MAX

/* Zero-initialise it. */
typedef struct {
    char **items; /* in the order they were added */
    size_t count;
    size_t *buckets, bucket_count;
} bnn_labels;

/* The text's index, or BNN_ABSENT. */
size_t bnn_labels_find(const bnn_labels *labels, const char *text);
/* The index of the text, which is copied if it is new. BNN_ABSENT if memory runs out. */
size_t bnn_labels_add(bnn_labels *labels, const char *text);
void bnn_labels_free(bnn_labels *labels);

/* A copy with its accents composed (NFC). Folding also takes out differences of letter case and of
 * spacing. Text that is not UTF-8 is copied as it is. The caller frees it; NULL without memory. */
char *bnn_label_normalize(const char *text, bool fold);

#endif
