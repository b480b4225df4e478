/* Evaluates a generated model without the runtime, so that it can be compiled for another machine:
 * driver ROWS. Standard input has the features' centres and scales, the values and the tiles, as
 * they lie in memory. It prints the log posterior and its gradient, a number to a line. */
#include "bnn/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const bnn_model bnn_generated_model;

/* The process ends too soon for freeing to matter. */
static void *zeros(size_t size) {
    void *memory = aligned_alloc(BNN_ALIGNMENT, (size / BNN_ALIGNMENT + 1) * BNN_ALIGNMENT);
    if (!memory) exit(EXIT_FAILURE);
    return memset(memory, 0, size);
}

static void *next(size_t size) {
    void *memory = zeros(size);
    if (fread(memory, 1, size, stdin) != size) exit(EXIT_FAILURE);
    return memory;
}

int main(int argc, char **argv) {
    if (argc != 2) return EXIT_FAILURE;
    const bnn_model *model = &bnn_generated_model;
    size_t rows = strtoul(argv[1], NULL, 10), tiles = (rows - 1) / model->tile_rows + 1;
    size_t number = model->precision == BNN_SINGLE ? sizeof(float) : sizeof(double);
    bnn_context context = {.new_effects = zeros(model->new_effect_count * sizeof(double)),
                           .scratch = zeros(model->scratch_bytes)};
    context.center = next(model->feature_count * sizeof(double));
    context.scale = next(model->feature_count * sizeof(double));
    const double *values = next(model->dimension * sizeof(double));
    void *data = next(tiles * model->tile_rows * model->slot_count * number);
    double *gradient = zeros(model->dimension * sizeof(double));

    model->prepare(&context, data, rows);
    double density = model->likelihood(&context, values, data, rows, gradient);
    density += model->prior(&context, values, zeros(model->block_count * sizeof(double)), gradient);
    printf("%.17g\n", density);
    for (size_t i = 0; i < model->dimension; i++) printf("%.17g\n", gradient[i]);
    return EXIT_SUCCESS;
}
