/* Predicts one row from a saved fit: predict_row FIT INPUT... */
#include <bnn/bnn.h>

#include <stdio.h>
#include <stdlib.h>

enum { MOST_INPUTS = 64 };

static bool read_inputs(const bnn_fitted *fitted, char **words, double *inputs) {
    size_t i = 0;
    for (const bnn_column *column; i < MOST_INPUTS && (column = bnn_fitted_input(fitted, i)); i++) {
        char *end = NULL;
        if (words[i]) inputs[i] = strtod(words[i], &end);
        if (end == words[i] || *end) {
            fprintf(stderr, "input %zu must be a number, for '%s'\n", i + 1, column->name);
            return false;
        }
    }
    if (!words[i] && !bnn_fitted_input(fitted, i)) return true;
    fputs("there are too many inputs\n", stderr);
    return false;
}

static void print_result(const bnn_result *r) {
    if (r->classes) {
        printf("%s: %s, with probability %.6g\n", r->name, r->classes->levels[r->best],
               r->probabilities[r->best]);
    } else {
        printf("%s: %.6g (%.6g to %.6g)\n", r->name, r->mean, r->lower, r->upper);
    }
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: predict_row FIT INPUT...\n", stderr);
        return EXIT_FAILURE;
    }
    bnn_message message;
    double inputs[MOST_INPUTS];
    const bnn_result *results = NULL;
    bnn_fitted *fitted = bnn_fitted_open(&bnn_generated_model, argv[1], 0.95, &message);
    if (*message.text) fprintf(stderr, "%s\n", message.text);
    if (fitted && read_inputs(fitted, argv + 2, inputs)) {
        results = bnn_fitted_predict(fitted, inputs, &message);
        if (!results) fprintf(stderr, "%s\n", message.text);
    }
    for (size_t o = 0; results && o < bnn_generated_model.output_count; o++) {
        print_result(&results[o]);
    }
    bnn_fitted_close(fitted);
    return results ? EXIT_SUCCESS : EXIT_FAILURE;
}
