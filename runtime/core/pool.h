/* Allocations that are freed together. A failure sticks, so make a group of allocations and then
 * test `failed` once. Zero-initialise a pool; use it from one thread at a time. */
#ifndef BNN_CORE_POOL_H
#define BNN_CORE_POOL_H

#include "core/error.h"

#define BNN_COUNT(array) (sizeof(array) / sizeof *(array))

typedef struct {
    struct bnn_pool_entry *entries;
    bool failed;
} bnn_pool;

/* Zeroed and aligned to BNN_ALIGNMENT. A count of 0 still gives a valid pointer. */
void *bnn_pool_alloc(bnn_pool *pool, size_t count, size_t size);
double *bnn_pool_doubles(bnn_pool *pool, size_t count);
void *bnn_pool_copy(bnn_pool *pool, const void *source, size_t count, size_t size);
char *bnn_pool_format(bnn_pool *pool, const char *format, ...) BNN_PRINTF(2, 3);
/* Leaves the pool empty and usable. */
void bnn_pool_free(bnn_pool *pool);

#endif
