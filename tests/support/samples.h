/* Simulated rows for each model in models/. Failures fail the test. */
#ifndef TESTS_SUPPORT_SAMPLES_H
#define TESTS_SUPPORT_SAMPLES_H

#include "core/pool.h"

#include <stdint.h>

/* The names of the files in models/, without ".bnn", sorted. A NULL follows the last. */
const char *const *sample_models(bnn_pool *pool);
const char *sample_model_path(bnn_pool *pool, const char *model);
/* The name of the model's output. */
const char *sample_output(const char *model);

/* Writes a CSV file. Every seed draws from the same process, so one file can test a fit to another.
 * Returns the mean log density of the outputs under that process, which no fit can expect to beat.
 */
double sample_write(const char *model, const char *path, size_t rows, uint64_t seed);

#endif
