/* The noise models: each one's domain, moments and distribution function. `a` has its arguments. */
typedef enum {
    BNN_normal,       /* mean, sd */
    BNN_student_t,    /* df, mean, scale */
    BNN_cauchy,       /* mean, scale */
    BNN_laplace,      /* mean, scale */
    BNN_lognormal,    /* meanlog, sdlog */
    BNN_gamma,        /* shape, rate */
    BNN_exponential,  /* rate */
    BNN_weibull,      /* shape, scale */
    BNN_beta,         /* a, b */
    BNN_bernoulli,    /* logit */
    BNN_binomial,     /* n, logit */
    BNN_poisson,      /* log_rate */
    BNN_neg_binomial, /* log_mean, shape */
    BNN_categorical   /* a logit for each level */
} bnn_noise;

#define BNN_PI 3.14159265358979324
#define BNN_SERIES_TERMS 100000L
#define BNN_NEGLIGIBLE (-40.0) /* the log of a term's share in its sum */

/* A moment that does not exist is NaN. */
typedef struct {
    double mean, variance;
} bnn_moments;

static bool bnn_is_discrete(bnn_noise noise) {
    return noise >= BNN_bernoulli;
}

static bnn_moments bnn_noise_moments(bnn_noise noise, const double *a) {
    double mean = NAN, variance = NAN;
    switch (noise) {
    case BNN_normal: return (bnn_moments){a[0], a[1] * a[1]};
    case BNN_student_t:
        if (a[0] > 1) mean = a[1];
        if (a[0] > 2) variance = a[2] * a[2] * a[0] / (a[0] - 2);
        break;
    case BNN_laplace: return (bnn_moments){a[0], 2 * a[1] * a[1]};
    case BNN_lognormal:
        mean = exp(a[0] + a[1] * a[1] / 2);
        variance = mean * mean * expm1(a[1] * a[1]);
        break;
    case BNN_gamma: return (bnn_moments){a[0] / a[1], a[0] / (a[1] * a[1])};
    case BNN_exponential: return (bnn_moments){1 / a[0], 1 / (a[0] * a[0])};
    case BNN_weibull:
        mean = a[1] * tgamma(1 + 1 / a[0]);
        variance =
            mean * mean * expm1(bnn_log_gamma(1 + 2 / a[0]) - 2 * bnn_log_gamma(1 + 1 / a[0]));
        break;
    case BNN_beta:
        mean = a[0] / (a[0] + a[1]);
        variance = mean * a[1] / (a[0] + a[1]) / (a[0] + a[1] + 1);
        break;
    case BNN_bernoulli:
        mean = bnn_sigmoid(a[0]);
        variance = mean * bnn_sigmoid(-a[0]);
        break;
    case BNN_binomial:
        mean = a[0] * bnn_sigmoid(a[1]);
        variance = mean * bnn_sigmoid(-a[1]);
        break;
    case BNN_poisson: mean = variance = exp(a[0]); break;
    case BNN_neg_binomial:
        mean = exp(a[0]);
        variance = mean + mean * mean / a[1];
        break;
    case BNN_cauchy:
    case BNN_categorical: break;
    }
    return (bnn_moments){mean, variance};
}

/* The log of the sum of t^n E X^n / n!, for a Weibull or a beta variable X. */
static double bnn_moment_series(bnn_noise noise, const double *a, double t) {
    double term = 0, total = 0;
    for (long count = 1; count < BNN_SERIES_TERMS; count++) {
        double n = (double)count;
        term += noise == BNN_beta ? log(t / n * (a[0] + n - 1) / (a[0] + a[1] + n - 1))
                                  : log(t / n * a[1]) + bnn_log_gamma(1 + n / a[0]) -
                                        bnn_log_gamma(1 + (n - 1) / a[0]);
        if (n > t && term < total + BNN_NEGLIGIBLE) return total;
        total += bnn_softplus(term - total);
    }
    return INFINITY;
}

/* log E exp(t X), which gives the moments of an output that was logged. NaN if it is infinite. */
static double bnn_noise_log_mgf(bnn_noise noise, const double *a, double t) {
    switch (noise) {
    case BNN_normal: return t * (a[0] + t * a[1] * a[1] / 2);
    case BNN_laplace: return t * a[1] < 1 ? t * a[0] - log1p(-t * t * a[1] * a[1]) : NAN;
    case BNN_gamma: return t < a[1] ? -a[0] * log1p(-t / a[1]) : NAN;
    case BNN_exponential: return t < a[0] ? -log1p(-t / a[0]) : NAN;
    case BNN_weibull:
        if (a[0] > 1) return bnn_moment_series(noise, a, t);
        return a[0] == 1 && t * a[1] < 1 ? -log1p(-t * a[1]) : NAN;
    case BNN_beta: return bnn_moment_series(noise, a, t);
    default: return NAN;
    }
}

static double bnn_incomplete_beta(double a, double b, double x, double rest) {
    return exp(bnn_log_beta_tail(a, b, x, rest).value);
}

static double bnn_student_t_cdf(double df, double z) {
    double tail = bnn_incomplete_beta(df / 2, 0.5, df / (df + z * z), 1 / (1 + df / (z * z))) / 2;
    return z < 0 ? tail : 1 - tail;
}

/* P(X <= x). A count's x is a whole number. */
static double bnn_noise_cdf(bnn_noise noise, const double *a, double x) {
    if (noise >= BNN_lognormal && x < 0) return 0;
    switch (noise) {
    case BNN_normal: return bnn_normal_cdf((x - a[0]) / a[1]);
    case BNN_student_t: return bnn_student_t_cdf(a[0], (x - a[1]) / a[2]);
    case BNN_cauchy: return atan2(a[1], a[0] - x) / BNN_PI;
    case BNN_laplace: return x < a[0] ? exp((x - a[0]) / a[1]) / 2 : 1 - exp((a[0] - x) / a[1]) / 2;
    case BNN_lognormal: return bnn_normal_cdf((log(x) - a[0]) / a[1]);
    case BNN_gamma: return exp(bnn_log_gamma_tail(a[0], a[1] * x, false).value);
    case BNN_exponential: return -expm1(-a[0] * x);
    case BNN_weibull: return -expm1(-pow(x / a[1], a[0]));
    case BNN_beta: return bnn_incomplete_beta(a[0], a[1], x, 1 - x);
    case BNN_bernoulli: return x >= 1 ? 1 : bnn_sigmoid(-a[0]);
    case BNN_binomial:
        if (x >= a[0]) return 1;
        return bnn_incomplete_beta(a[0] - x, x + 1, bnn_sigmoid(-a[1]), bnn_sigmoid(a[1]));
    case BNN_poisson: return exp(bnn_log_gamma_tail(x + 1, exp(a[0]), true).value);
    case BNN_neg_binomial:
        return bnn_incomplete_beta(a[1], x + 1, bnn_sigmoid(log(a[1]) - a[0]),
                                   bnn_sigmoid(a[0] - log(a[1])));
    case BNN_categorical: break;
    }
    return NAN;
}
