/* The isokinetic dynamics under the minimal-norm integrator. A point's momentum is its direction,
 * a unit vector in whitened coordinates. */
#include "infer/mclmc.h"

#include "infer/hot.h"

#include <math.h>

/* The first and last turns' share of a step (Omelyan, Mryglod and Folk 2003). */
static const double OUTER_SHARE = 0.1931833275037836;
static const double ENERGY_VARIANCE = 5e-4; /* per step and parameter */
/* A step whose squared energy error is this many times the target has diverged. */
static const double DIVERGENT_RATIO = 1e4;
/* Normals cost as much as a small gradient, so noise comes in a few doses per `length`. */
static const double DOSES_PER_LENGTH = 8;
/* The energy error's variance goes with this power of the step size. */
static const double ERROR_ORDER = 6;
static const double LARGEST_LOG_ERROR = 4;

void bnn_mclmc_init(bnn_mclmc *mclmc, size_t dimension, long gradients, bnn_pool *pool) {
    mclmc->steps = gradients > 1 ? gradients / 2 : 1;
    mclmc->length = sqrt((double)dimension);
    bnn_point_init(&mclmc->start, dimension, pool);
    mclmc->noise = bnn_pool_doubles(pool, dimension);
}

/* Turns the direction towards the gradient for the time `turn`, exactly, and then moves the
 * position by `drift`. Returns the change in kinetic energy. */
BNN_HOT static double turn_and_drift(const bnn_metric *metric, bnn_point *point, double turn,
                                     double drift) {
    const double *scale = metric->scale, *gradient = point->gradient;
    double *position = point->position, *direction = point->momentum;
    size_t n = metric->dimension;
    double squares = 0, along = 0, own_squares = 0;
#pragma omp simd reduction(+ : squares, along, own_squares)
    for (size_t i = 0; i < n; i++) {
        double force = scale[i] * gradient[i];
        squares += force * force;
        along += force * direction[i];
        own_squares += direction[i] * direction[i];
    }
    /* Dividing by the direction's own length stops rounding errors from growing. */
    double own_length = sqrt(own_squares), strength = squares == 0 ? 1e-150 : sqrt(squares);
    double cosine = along / (strength * own_length), freedom = (double)n - 1;
    double angle = turn * strength / freedom, decay = exp(-angle);
    double norm = 1 + cosine + (1 - cosine) * decay * decay;
    double keep = 2 * decay / (norm * own_length);
    double pull = (1 - decay) * (1 + decay + cosine * (1 - decay)) / (norm * strength);
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        double turned = keep * direction[i] + pull * scale[i] * gradient[i];
        position[i] += drift * scale[i] * turned;
        direction[i] = turned;
    }
    return freedom * (angle + log(norm / 2));
}

/* Returns the energy error. */
static double integrate(bnn_dynamics *dynamics) {
    bnn_point *point = &dynamics->current;
    const bnn_metric *metric = &dynamics->metric;
    double step = dynamics->step_size, error = point->log_density;
    error += turn_and_drift(metric, point, OUTER_SHARE * step, step / 2);
    bnn_density_at(dynamics->density, point->position, point->gradient);
    error += turn_and_drift(metric, point, (1 - 2 * OUTER_SHARE) * step, step / 2);
    point->log_density = bnn_density_at(dynamics->density, point->position, point->gradient);
    return error + turn_and_drift(metric, point, OUTER_SHARE * step, 0) - point->log_density;
}

/* Keeps the share `memory` of the direction. The next turn restores its unit length. */
static void add_noise(bnn_mclmc *mclmc, bnn_dynamics *dynamics, double memory) {
    size_t n = dynamics->dimension;
    double *direction = dynamics->current.momentum;
    double size = sqrt((1 - memory * memory) / (double)n);
    bnn_random_normals(&dynamics->random, mclmc->noise, n);
    for (size_t i = 0; i < n; i++) direction[i] = memory * direction[i] + size * mclmc->noise[i];
}

bnn_transition bnn_mclmc_step(bnn_mclmc *mclmc, bnn_dynamics *dynamics) {
    bnn_transition report = {.acceptance = NAN};
    double target = ENERGY_VARIANCE * (double)dynamics->dimension;
    double steps_per_length = mclmc->length / dynamics->step_size;
    long dose = lround(fmax(1, fmin(steps_per_length / DOSES_PER_LENGTH, (double)mclmc->steps)));
    bnn_point_copy(&mclmc->start, &dynamics->current, dynamics->dimension);
    mclmc->energy_error = 0;
    for (; report.steps < mclmc->steps; report.steps++) {
        if (report.steps % dose == 0) {
            double covered = fmin((double)dose, (double)(mclmc->steps - report.steps));
            add_noise(mclmc, dynamics, exp(-covered / steps_per_length));
        }
        double error = integrate(dynamics), ratio = error * error / target;
        if (!(ratio < DIVERGENT_RATIO)) {
            bnn_point_swap(&dynamics->current, &mclmc->start);
            add_noise(mclmc, dynamics, 0);
            mclmc->energy_error = INFINITY;
            report.divergences = 1;
            break;
        }
        mclmc->energy_error += ratio / (double)mclmc->steps;
    }
    report.energy = -dynamics->current.log_density;
    return report;
}

double bnn_mclmc_better_step(const bnn_mclmc *mclmc, double step_size, double rate) {
    double excess = fmax(-LARGEST_LOG_ERROR, fmin(log(mclmc->energy_error), LARGEST_LOG_ERROR));
    return step_size * exp(-rate * excess / ERROR_ORDER);
}
