/* Generated code, cross-compiled for AArch64 and run under qemu, against finite differences of the
 * same model's density on this machine. */
#include "core/random.h"
#include "support/command.h"
#include "support/fixture.h"
#include "support/samples.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define RUNTIME BNN_SOURCE_DIR "/runtime"
#define DRIVER BNN_SOURCE_DIR "/tests/data/programs/gradient_driver.c"
#define ROWS 83 /* whole tiles and a part of one */
#define STEP 1e-5

static double log_posterior(fixture *f, const double *values) {
    double *gradient = bnn_pool_doubles(&f->pool, f->model->dimension);
    double *terms = bnn_pool_doubles(&f->pool, f->model->block_count);
    return f->model->likelihood(&f->context, values, f->dataset.tiles, ROWS, gradient) +
           f->model->prior(&f->context, values, terms, gradient);
}

/* Its features are rounded to the precision, and laid out as bnn/model.h says. */
static void save_problem(const fixture *f, const double *values, bnn_precision precision) {
    const bnn_model *model = f->model;
    size_t tile_rows = model->tile_rows * (precision == BNN_SINGLE ? 2 : 1);
    FILE *file = fopen("problem", "wb");
    assert_non_null(file);
    fwrite(f->context.center, sizeof(double), model->feature_count, file);
    fwrite(f->context.scale, sizeof(double), model->feature_count, file);
    fwrite(values, sizeof(double), model->dimension, file);
    for (size_t first = 0; first < ROWS; first += tile_rows) {
        for (size_t i = 0; i < model->slot_count * tile_rows; i++) {
            size_t row = first + i % tile_rows, slot = i / tile_rows;
            double x = slot < model->feature_count
                           ? bnn_dataset_slot(&f->dataset, row < ROWS ? row : ROWS - 1, slot)
                           : 0;
            if (precision == BNN_SINGLE) {
                fwrite(&(float){(float)x}, sizeof(float), 1, file);
            } else {
                fwrite(&x, sizeof x, 1, file);
            }
        }
    }
    assert_int_equal(fclose(file), 0);
}

static char *run_on_aarch64(scratch *folder, const char *name, bnn_precision precision) {
    scratch_write("model.c", run_bnn_ok(folder, "emit", name, "--data", "rows.csv").out);
    const char *const *compile =
        WORDS("aarch64-linux-gnu-gcc", "-std=c11", "-O2", "-ffp-contract=fast", "-fno-math-errno",
              "-fopenmp-simd", precision == BNN_SINGLE ? "-DBNN_USE_SINGLE" : "-UBNN_USE_SINGLE",
              ("-I" RUNTIME), ("-I" RUNTIME "/include"), "-static", "model.c", (DRIVER), "-lm",
              "-odriver");
    command_expect(command_run(folder, compile), 0);
    const char *rows = bnn_pool_format(&folder->pool, "%d", ROWS);
    command_process process =
        command_start(folder, WORDS("qemu-aarch64", "./driver", rows), "problem", NULL);
    return (char *)command_expect(command_wait(folder, process), 0).out;
}

static void check_model(scratch *folder, const char *name, bnn_precision precision) {
    fixture f;
    sample_write(name, "rows.csv", ROWS, 1);
    fixture_load(&f, scratch_read(folder, sample_model_path(&folder->pool, name)),
                 scratch_read(folder, "rows.csv"));
    bnn_random random = bnn_random_stream(1, 0, BNN_STREAM_CHECK);
    double *values = bnn_pool_doubles(&f.pool, f.model->dimension);
    for (size_t i = 0; i < f.model->dimension; i++) {
        bool is_positive = false;
        for (size_t b = 0; b < f.model->block_count && f.model->blocks[b].offset <= i; b++) {
            is_positive = f.model->blocks[b].lower == 0;
        }
        values[i] = bnn_random_uniform(&random) + (is_positive ? 0.5 : -0.5);
    }
    save_problem(&f, values, precision);
    char *text = run_on_aarch64(folder, name, precision);

    double tolerance = precision == BNN_SINGLE ? 1e-3 : 1e-6;
    assert_near(strtod(text, &text), log_posterior(&f, values), tolerance);
    for (size_t i = 0; i < f.model->dimension; i++) {
        values[i] += STEP;
        double above = log_posterior(&f, values);
        values[i] -= 2 * STEP;
        double slope = (above - log_posterior(&f, values)) / (2 * STEP);
        values[i] += STEP;
        assert_near(strtod(text, &text), slope, tolerance * (1 + fabs(slope)));
    }
    fixture_free(&f);
}

static void gradients_are_right_in_double(void **state) {
    check_model(*state, "groups", BNN_DOUBLE);
    check_model(*state, "counts", BNN_DOUBLE);
}

static void gradients_are_right_in_single(void **state) {
    check_model(*state, "multiclass", BNN_SINGLE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(gradients_are_right_in_double),
        scratch_test(gradients_are_right_in_single),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
