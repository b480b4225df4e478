/* Moving between vectors of rows and everything else: padding, totals, results and categories. */
#ifndef BNN_SIMD_ROWS_H
#define BNN_SIMD_ROWS_H

#include "simd/vector.h"

/* The kernels work on pairs of vectors, so a partial tile is rounded up to those. */
BNN_INLINE size_t bnn_vectors_for(size_t rows, size_t tile_vectors) {
    const size_t pair = 2 * (size_t)BNN_LANES, vectors = (rows + pair - 1) / pair * 2;
    return vectors < tile_vectors ? vectors : tile_vectors;
}

/* 1 in the lanes of a tile's v-th vector that hold one of its first `rows` rows, else 0. */
BNN_INLINE bnn_vec bnn_valid_rows(size_t v, size_t rows) {
    bnn_vec lanes = bnn_splat(0);
    BNN_UNROLL
    for (int lane = 0; lane < BNN_LANES; lane++) lanes[lane] = (bnn_real)lane;
    return bnn_vless(lanes, bnn_splat_real((bnn_real)((ptrdiff_t)rows - (ptrdiff_t)v * BNN_LANES)));
}

BNN_INLINE double bnn_sum_lanes(bnn_vec x) {
    typedef bnn_real narrowest __attribute__((vector_size(16)));
    union {
        bnn_vec whole;
        narrowest parts[BNN_VECTOR_BYTES / sizeof(narrowest)];
    } split = {x};
    narrowest sum = split.parts[0];
    BNN_UNROLL
    for (size_t i = 1; i < BNN_VECTOR_BYTES / sizeof(narrowest); i++) sum += split.parts[i];
    bnn_real total = sum[0];
    BNN_UNROLL
    for (size_t lane = 1; lane < sizeof sum / sizeof total; lane++) total += sum[lane];
    return total;
}

BNN_INLINE void bnn_add_wide(bnn_wide *total, bnn_vec x) {
    *total += __builtin_convertvector(x, bnn_wide);
}

BNN_INLINE double bnn_sum_wide(const bnn_wide *total) {
    double sum = 0;
    for (int lane = 0; lane < BNN_LANES; lane++) sum += (*total)[lane];
    return sum;
}

BNN_INLINE void bnn_store_rows(double *results, bnn_vec x) {
    bnn_wide wide = __builtin_convertvector(x, bnn_wide);
    __builtin_memcpy(results, &wide, sizeof wide);
}

/* Each row's entry of a table; `unseen` where its level is -1. */
BNN_INLINE bnn_vec bnn_gather(const double *table, bnn_vec levels, double unseen) {
    BNN_UNROLL
    for (int lane = 0; lane < BNN_LANES; lane++) {
        levels[lane] = (bnn_real)(levels[lane] < 0 ? unseen : table[(int)levels[lane]]);
    }
    return levels;
}

BNN_INLINE void bnn_scatter(double *table, bnn_vec levels, bnn_vec x) {
    for (int lane = 0; lane < BNN_LANES; lane++) {
        if (levels[lane] >= 0) table[(int)levels[lane]] += x[lane];
    }
}

/* Parameters in the precision of the rows. In double there is nothing to copy. */
BNN_INLINE const bnn_real *bnn_narrow(bnn_real *restrict copy, const double *restrict values,
                                      size_t count) {
    if (sizeof(bnn_real) == sizeof(double)) return (const bnn_real *)values;
#pragma omp simd
    for (size_t i = 0; i < count; i++) copy[i] = (bnn_real)values[i];
    return copy;
}

#endif
