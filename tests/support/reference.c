#include "support/reference.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>

#define GSL_POINT(name, ...) \
    (reference_point) { \
        gsl_ran_##name##_pdf(__VA_ARGS__), gsl_cdf_##name##_P(__VA_ARGS__), \
            gsl_cdf_##name##_Q(__VA_ARGS__) \
    }

static reference_point stretched(reference_point point, double scale) {
    return (reference_point){point.density / scale, point.lower, point.upper};
}

static reference_point folded(reference_point point) {
    return (reference_point){2 * point.density, point.lower - point.upper, 2 * point.upper};
}

static reference_point inverted(reference_point point, double x) {
    return (reference_point){point.density / (x * x), point.upper, point.lower};
}

reference_point reference_at(bnn_family family, const double *a, double x) {
    switch (family) {
    case BNN_NORMAL: return GSL_POINT(gaussian, x - a[0], a[1]);
    case BNN_STUDENT_T: return stretched(GSL_POINT(tdist, (x - a[1]) / a[2], a[0]), a[2]);
    case BNN_CAUCHY: return GSL_POINT(cauchy, x - a[0], a[1]);
    case BNN_LAPLACE: return GSL_POINT(laplace, x - a[0], a[1]);
    case BNN_LOGNORMAL: return GSL_POINT(lognormal, x, a[0], a[1]);
    case BNN_GAMMA: return GSL_POINT(gamma, x, a[0], 1 / a[1]);
    case BNN_EXPONENTIAL: return GSL_POINT(exponential, x, 1 / a[0]);
    case BNN_WEIBULL: return GSL_POINT(weibull, x, a[1], a[0]);
    case BNN_BETA: return GSL_POINT(beta, x, a[0], a[1]);
    case BNN_HALF_NORMAL: return folded(GSL_POINT(gaussian, x, a[0]));
    case BNN_HALF_CAUCHY: return folded(GSL_POINT(cauchy, x, a[0]));
    case BNN_HALF_STUDENT_T: return folded(stretched(GSL_POINT(tdist, x / a[1], a[0]), a[1]));
    case BNN_INV_GAMMA: return inverted(GSL_POINT(gamma, 1 / x, a[0], 1 / a[1]), x);
    case BNN_UNIFORM: return GSL_POINT(flat, x, a[0], a[1]);
    case BNN_BERNOULLI: return GSL_POINT(binomial, (unsigned)x, 1 / (1 + exp(-a[0])), 1);
    case BNN_BINOMIAL:
        return GSL_POINT(binomial, (unsigned)x, 1 / (1 + exp(-a[1])), (unsigned)a[0]);
    case BNN_POISSON: return GSL_POINT(poisson, (unsigned)x, exp(a[0]));
    case BNN_NEG_BINOMIAL:
        return GSL_POINT(negative_binomial, (unsigned)x, a[1] / (a[1] + exp(a[0])), a[1]);
    default: return (reference_point){NAN, NAN, NAN};
    }
}
