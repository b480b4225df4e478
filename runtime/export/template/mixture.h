/* One row's prediction: an equal mixture, over the draws, of each output's noise model. */
#define BNN_TOLERANCE 1e-9 /* of the probability beyond a quantile, relatively */
#define BNN_TIE_SLACK 1e-12
enum { BNN_INSIDE, BNN_OUTSIDE, BNN_FAILED = -1 };

typedef struct {
    size_t column, levels; /* levels is 0 for a number */
} bnn_input;

typedef struct {
    bool needed, standardized, bounds_inputs;
    double minimum, maximum; /* in training, before standardising */
} bnn_feature;

typedef struct {
    bnn_noise noise;
    size_t first, count; /* its arguments, among those of all outputs */
    unsigned positive;   /* bit k is set if argument k must be above zero */
    bool logged;
    size_t feature;
} bnn_output;

typedef struct {
    const bnn_input *inputs;
    const bnn_feature *features;
    const bnn_output *outputs;
    const double *center, *scale; /* per feature */
    const double *mode;           /* of a Laplace fit, whose draws are steps from it; or NULL */
    const double *draws;          /* each has the parameters, then the effects of unseen levels */
} bnn_tables;

static int bnn_read_inputs(const bnn_tables *fit, const double *inputs, bnn_workspace *work) {
    int status = BNN_INSIDE;
    for (size_t c = 0; c < BNN_COLUMNS; c++) work->cells[c] = NAN;
    for (size_t i = 0; i != BNN_INPUTS; i++) {
        double x = inputs[i], levels = (double)fit->inputs[i].levels;
        if (!isfinite(x) || (levels > 0 && (x < -1 || x >= levels || x != floor(x)))) {
            return BNN_FAILED;
        }
        if (levels > 0 && x < 0) status = BNN_OUTSIDE;
        work->cells[fit->inputs[i].column] = x;
    }
    read_row(work->cells, work->features);
    for (size_t f = 0; f < BNN_FEATURES; f++) {
        const bnn_feature *feature = &fit->features[f];
        double x = feature->needed ? work->features[f] : feature->maximum;
        if (!isfinite(x)) return BNN_FAILED;
        if (feature->bounds_inputs && (x < feature->minimum || x > feature->maximum)) {
            status = BNN_OUTSIDE;
        }
        if (feature->standardized) {
            x = feature->minimum == feature->maximum ? 0 : (x - fit->center[f]) / fit->scale[f];
        }
        work->features[f] = x;
    }
    return status;
}

static bool bnn_must_be_positive(const bnn_output *output, size_t k) {
    return output->noise != BNN_categorical && (output->positive >> k & 1);
}

/* A Laplace fit is linear about its mode, with positive arguments on the log scale. */
static void bnn_evaluate(const bnn_tables *fit, const double *draw, const double *features,
                         double *arguments) {
    const bnn_context context = {fit->center, fit->scale, draw + BNN_PARAMETERS};
    noise_arguments(&context, fit->mode ? fit->mode : draw, features, arguments);
    if (!fit->mode) return;
    double changes[BNN_ARGUMENTS];
    noise_tangents(&context, fit->mode, draw, features, changes);
    for (const bnn_output *output = fit->outputs; output < fit->outputs + BNN_OUTPUTS; output++) {
        for (size_t k = 0; k < output->count; k++) {
            double *value = &arguments[output->first + k], change = changes[output->first + k];
            *value =
                bnn_must_be_positive(output, k) ? *value * exp(change / *value) : *value + change;
        }
    }
}

/* A logit or a log rate may be infinite. */
static bool bnn_in_domain(const bnn_output *output, const double *a) {
    for (size_t k = 0; k < output->count; k++) {
        bool positive = bnn_must_be_positive(output, k);
        if (isnan(a[k]) || (positive && a[k] <= 0)) return false;
        if (isinf(a[k]) && (positive || !bnn_is_discrete(output->noise))) return false;
    }
    return output->noise != BNN_binomial || (isfinite(a[0]) && a[0] >= 0 && a[0] == floor(a[0]));
}

static double bnn_mixture_cdf(const bnn_output *output, const bnn_workspace *work, double x) {
    double total = 0;
    for (size_t d = 0; d < BNN_DRAWS; d++) {
        total += bnn_noise_cdf(output->noise, work->arguments[d] + output->first, x);
    }
    return total / BNN_DRAWS;
}

/* The smallest x with P(X <= x) >= p. It widens a bracket until that holds x, then halves it. */
static double bnn_mixture_quantile(const bnn_output *output, const bnn_workspace *work, double p) {
    bool discrete = bnn_is_discrete(output->noise);
    double low = -1, high = 1, goal = p * (1 - BNN_TIE_SLACK);
    while (isfinite(high) && bnn_mixture_cdf(output, work, high) < goal) {
        low = high;
        high *= 4;
    }
    while (low < 0 && isfinite(low) && bnn_mixture_cdf(output, work, low) >= goal) {
        high = low;
        low *= 4;
    }
    if (isinf(low)) return low;
    for (;;) {
        double middle = discrete ? floor(low / 2 + high / 2) : low / 2 + high / 2;
        if (middle <= low || middle >= high) return high;
        double gap = bnn_mixture_cdf(output, work, middle) - goal;
        if (!discrete && fabs(gap) <= BNN_TOLERANCE * fmin(p, 1 - p)) return middle;
        *(gap < 0 ? &low : &high) = middle;
    }
}

static bnn_moments bnn_column_moments(const bnn_output *output, const double *a, double center,
                                      double scale) {
    if (!output->logged) {
        bnn_moments own = bnn_noise_moments(output->noise, a);
        return (bnn_moments){center + scale * own.mean, scale * scale * own.variance};
    }
    double first = bnn_noise_log_mgf(output->noise, a, scale), mean = exp(center + first);
    double second = bnn_noise_log_mgf(output->noise, a, 2 * scale);
    return (bnn_moments){mean, mean * mean * expm1(second - 2 * first)};
}

static void bnn_forecast_number(const bnn_tables *fit, const bnn_output *output,
                                const bnn_workspace *work, double level, bnn_forecast *forecast) {
    double center = fit->center[output->feature], scale = fit->scale[output->feature];
    double mean = 0, squares = 0, noise = 0;
    for (size_t d = 0; d < BNN_DRAWS; d++) {
        bnn_moments own =
            bnn_column_moments(output, work->arguments[d] + output->first, center, scale);
        double step = own.mean - mean;
        mean += step / (double)(d + 1);
        squares += step * (own.mean - mean);
        noise += own.variance;
    }
    forecast->mean = mean;
    forecast->mean_sd = sqrt(squares / BNN_DRAWS);
    forecast->sd = sqrt((squares + noise) / BNN_DRAWS);

    double *const quantiles[] = {&forecast->lower, &forecast->median, &forecast->upper};
    for (int k = 0; k < 3 && level > 0; k++) {
        double y = center + scale * bnn_mixture_quantile(output, work, (1 + (k - 1) * level) / 2);
        *quantiles[k] = output->logged ? exp(y) : y;
    }
}

static bool bnn_forecast_class(const bnn_output *output, const bnn_workspace *work,
                               bnn_forecast *forecast) {
    double *shares = forecast->probabilities;
    for (size_t k = 0; k < output->count; k++) shares[k] = 0;
    for (size_t d = 0; d < BNN_DRAWS; d++) {
        const double *logits = work->arguments[d] + output->first;
        double largest = -INFINITY, total = 0;
        for (size_t k = 0; k < output->count; k++) largest = fmax(largest, logits[k]);
        for (size_t k = 0; k < output->count; k++) total += exp(logits[k] - largest);
        for (size_t k = 0; k < output->count; k++)
            shares[k] += exp(logits[k] - largest) / total / BNN_DRAWS;
    }
    size_t best = 0;
    for (size_t k = 0; k < output->count; k++) best = shares[k] > shares[best] ? k : best;
    if (isnan(shares[best])) return false;
    forecast->best = (long)best;
    return true;
}

static bool bnn_forecast_output(const bnn_tables *fit, const bnn_output *output,
                                const bnn_workspace *work, double level, bnn_forecast *forecast) {
    for (size_t d = 0; d < BNN_DRAWS; d++) {
        if (!bnn_in_domain(output, work->arguments[d] + output->first)) return false;
    }
    if (output->noise == BNN_categorical) return bnn_forecast_class(output, work, forecast);
    bnn_forecast_number(fit, output, work, level, forecast);
    return true;
}

static int bnn_predict_from(const bnn_tables *fit, const double *inputs, double level,
                            bnn_workspace *work, bnn_forecast *forecasts) {
    for (bnn_forecast *f = forecasts; f < forecasts + BNN_OUTPUTS; f++) {
        f->mean = f->median = f->sd = f->lower = f->upper = f->mean_sd = NAN;
        f->best = -1;
        for (size_t k = 0; k < BNN_CLASSES; k++) f->probabilities[k] = NAN;
    }
    int status = level >= 0 && level < 1 ? bnn_read_inputs(fit, inputs, work) : BNN_FAILED;
    if (status == BNN_FAILED) return status;
    for (size_t d = 0; d < BNN_DRAWS; d++) {
        const double *draw = fit->draws + d * (BNN_PARAMETERS + BNN_NEW_EFFECTS);
        bnn_evaluate(fit, draw, work->features, work->arguments[d]);
    }
    for (size_t o = 0; o < BNN_OUTPUTS; o++) {
        if (!bnn_forecast_output(fit, &fit->outputs[o], work, level, &forecasts[o])) {
            status = BNN_FAILED;
        }
    }
    return status;
}
