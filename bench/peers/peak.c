/* Prints one core's peak rate of multiply-adds in double precision, in GFLOP/s. */
#include "simd/vector.h"

#include <stdio.h>
#include <time.h>

enum { CHAINS = 12, STEPS = 1000000, TRIES = 50 };

int main(void) {
    volatile double factor = 0.5, sink = 0;
    double best = 0;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        bnn_vec sums[CHAINS], by = bnn_splat(factor);
        for (int i = 0; i < CHAINS; i++) sums[i] = bnn_splat(factor + i);
        clock_t start = clock();
        for (int step = 0; step < STEPS; step++) {
            BNN_UNROLL
            for (int i = 0; i < CHAINS; i++) sums[i] = sums[i] * by + by;
        }
        for (int i = 0; i < CHAINS; i++) sink += sums[i][0] + sums[i][BNN_LANES - 1];
        double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
        best = fmax(best, 2e-9 * BNN_LANES * CHAINS * STEPS / seconds);
    }
    (void)sink;
    printf("%.1f\n", best);
    return 0;
}
