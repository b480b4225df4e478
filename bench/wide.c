/* The three products of a square layer's gradient, by our kernels and by OpenBLAS, in GFLOP/s on
 * one core. Ours work on the tile that a wide model gets; OpenBLAS also gets a longer one.
 * bench/wide.sh builds and runs it. */
#include "core/parallel.h"
#include "simd/dense.h"

#include <cblas.h>
#include <stdio.h>

enum {
    TILE_ROWS = 256 / sizeof(bnn_real),
    TILE = TILE_ROWS / BNN_LANES,
    LONG_ROWS = 512,
    WIDEST = 512,
    ROUNDS = 20
};

#ifdef BNN_USE_SINGLE
#define GEMM cblas_sgemm
#else
#define GEMM cblas_dgemm
#endif

static bnn_vec in[WIDEST * LONG_ROWS / BNN_LANES], out[WIDEST * LONG_ROWS / BNN_LANES];
static bnn_vec back[WIDEST * LONG_ROWS / BNN_LANES];
static _Alignas(bnn_vec) bnn_real weight[WIDEST * WIDEST], totals[WIDEST * WIDEST];
static _Alignas(bnn_vec) bnn_real turned[TILE_ROWS * WIDEST];

BNN_INLINE void with_kernels(size_t width) {
    bnn_dense(out, weight, NULL, in, width, width, TILE, TILE);
    bnn_dense_back(back, weight, out, width, width, TILE, TILE);
    bnn_dense_outer_wide(totals, turned, width, out, in, width, width, TILE, TILE);
}

/* Generated code has constant sizes too. */
static void ours(int width, int rows) {
    (void)rows;
    switch (width) {
    case 64: with_kernels(64); break;
    case 128: with_kernels(128); break;
    case 256: with_kernels(256); break;
    default: with_kernels(WIDEST); break;
    }
}

static void theirs(int width, int rows) {
    bnn_real *x = (bnn_real *)in, *y = (bnn_real *)out;
    GEMM(CblasRowMajor, CblasNoTrans, CblasNoTrans, width, rows, width, 1, weight, width, x, rows,
         0, y, rows);
    GEMM(CblasRowMajor, CblasTrans, CblasNoTrans, width, rows, width, 1, weight, width, y, rows, 0,
         (bnn_real *)back, rows);
    GEMM(CblasRowMajor, CblasNoTrans, CblasTrans, width, width, rows, 1, y, rows, x, rows, 1,
         totals, width);
}

static double best_rate(void (*products)(int, int), int width, int rows) {
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start = bnn_seconds();
        for (int done = 0; done < LONG_ROWS; done += rows) products(width, rows);
        best = fmin(best, bnn_seconds() - start);
    }
    return 6e-9 * width * width * LONG_ROWS / best;
}

int main(void) {
    openblas_set_num_threads(1);
    for (size_t i = 0; i < sizeof in / sizeof *in; i++) in[i] = bnn_splat(0.5);
    for (size_t i = 0; i < sizeof weight / sizeof *weight; i++) weight[i] = (bnn_real)0.01;
    printf("| width | ours | OpenBLAS (%s), %d rows | %d rows |\n|---|---|---|---|\n",
           openblas_get_corename(), TILE_ROWS, LONG_ROWS);
    for (int width = 64; width <= WIDEST; width *= 2) {
        printf("| %d | %.0f | %.0f | %.0f |\n", width, best_rate(ours, width, TILE_ROWS),
               best_rate(theirs, width, TILE_ROWS), best_rate(theirs, width, LONG_ROWS));
    }
    return 0;
}
