/* Each family as GSL computes it, on the canonical arguments of bnn/model.h. */
#ifndef TESTS_SUPPORT_REFERENCE_H
#define TESTS_SUPPORT_REFERENCE_H

#include "bnn/model.h"

typedef struct {
    double density;
    double lower, upper; /* P(X <= x) and P(X > x) */
} reference_point;

/* All NaN for `flat` and `categorical`. */
reference_point reference_at(bnn_family family, const double *a, double x);

#endif
