/* Runs an exported predictor on a plain CSV file, and prints the columns of `bnn predict`:
 * driver LEVEL <rows.csv. The predictor is compiled apart, and included here as its header. */
#define model_DECLARATIONS_ONLY
#include "predictor.c"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 4096, MOST_CELLS = 128 };

static void split(char *line, char **cells) {
    *cells = strtok(line, ",\n");
    while (*cells) *++cells = strtok(NULL, ",\n");
}

static int index_of(const char *const *list, const char *text) {
    for (int i = 0; list[i]; i++) {
        if (strcmp(list[i], text) == 0) return i;
    }
    return -1;
}

static void print_header(void) {
    static const char *const figures[] = {"mean", "median", "sd", "lower", "upper", "mean_sd", 0};
    for (int o = 0; o < model_OUTPUTS; o++) {
        const char *name = model_output_names[o], *const *levels = model_output_levels[o];
        if (levels) printf("%s_class,", name);
        for (const char *const *s = levels ? levels : figures; *s; s++) {
            printf("%s_%s%s,", name, levels ? "p_" : "", *s);
        }
    }
    puts("extrapolation");
}

static void print_forecast(const model_forecast *f, const char *const *levels) {
    if (!levels) {
        printf("%.17g,%.17g,%.17g,%.17g,%.17g,%.17g,", f->mean, f->median, f->sd, f->lower,
               f->upper, f->mean_sd);
        return;
    }
    printf("%s,", f->best < 0 ? "NA" : levels[f->best]);
    for (int k = 0; levels[k]; k++) printf("%.17g,", f->probabilities[k]);
}

int main(int argc, char **argv) {
    static model_workspace work;
    char header[LONGEST_LINE], line[LONGEST_LINE], *names[MOST_CELLS], *cells[MOST_CELLS];
    if (argc != 2 || !fgets(header, sizeof header, stdin)) return EXIT_FAILURE;
    split(header, names);
    print_header();
    while (fgets(line, sizeof line, stdin)) {
        double inputs[model_INPUTS + 1] = {0};
        model_forecast forecasts[model_OUTPUTS];
        split(line, cells);
        for (int i = 0; model_input_names[i]; i++) {
            int place = index_of((const char *const *)names, model_input_names[i]);
            if (place < 0) return EXIT_FAILURE;
            inputs[i] = model_input_levels[i] ? index_of(model_input_levels[i], cells[place])
                                              : strtod(cells[place], NULL);
        }
        int status = model_predict(inputs, strtod(argv[1], NULL), &work, forecasts);
        for (int o = 0; o < model_OUTPUTS; o++) {
            print_forecast(&forecasts[o], model_output_levels[o]);
        }
        printf("%d\n", status);
    }
    return EXIT_SUCCESS;
}
