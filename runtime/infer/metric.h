/* The metric, as the map from whitened coordinates to positions, and its estimation in warm-up.
 *
 * The estimate is the geometric mean of the draws' covariance and the inverse covariance of their
 * gradients, as in nutpie. On a Gaussian it is right as soon as the draws span the space, long
 * before they have explored it. */
#ifndef BNN_INFER_METRIC_H
#define BNN_INFER_METRIC_H

#include "core/pool.h"
#include "infer/archive.h"
#include "infer/settings.h"

/* Running means and sums of squared deviations. */
typedef struct {
    double *mean, *squares;
    double *products; /* for a dense metric */
} bnn_moments;

/* A whitened move z is the move scale * (factor z) in the position. */
typedef struct {
    bnn_metric_kind kind;
    size_t dimension;
    double *scale;
    double *factor; /* lower triangular; NULL unless dense */
    uint64_t count; /* of draws in this window */
    bnn_moments draws, gradients;
    double *vector, *matrices[2]; /* scratch */
} bnn_metric;

/* Starts as the unit metric. A lack of memory shows in the pool. */
void bnn_metric_init(bnn_metric *metric, bnn_metric_kind kind, size_t dimension, bnn_pool *pool);
void bnn_metric_observe(bnn_metric *metric, const double *position, const double *gradient);
/* Takes the estimate from the window's draws and opens a new window. Returns the root mean square
 * distance of those draws from their mean, whitened by `scale`, or 0 if they did not move. */
double bnn_metric_update(bnn_metric *metric);
/* Of the inverse metric, which plays the part of the posterior's covariance. */
double bnn_metric_diagonal(const bnn_metric *metric, size_t index);
void bnn_metric_archive(bnn_metric *metric, bnn_archive *archive);

#endif
