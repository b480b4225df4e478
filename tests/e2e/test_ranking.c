/* The figures of `compare` and of a stacked prediction, against closed forms and exact refits. */
#include "support/sweeps.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static double log_normal(double y, double mean, double sd) {
    return log(gsl_ran_gaussian_pdf(y - mean, sd));
}

/* Of mean.bnn, for a row that is left out. */
static double exact_loo(int row, double s) {
    double others = 0, precision = 1 + (SWEEP_ROWS - 1) / (s * s);
    for (int r = 0; r < SWEEP_ROWS; r++) others += r == row ? 0 : sweep_y(r);
    return log_normal(sweep_y(row), others / (s * s) / precision, sqrt(s * s + 1 / precision));
}

static void loo_matches_its_closed_form_and_exact_refits(void **state) {
    scratch *folder = *state;
    double elpd = 0, differences[SWEEP_ROWS];
    for (int r = 0; r < SWEEP_ROWS; r++) {
        elpd += exact_loo(r, 1);
        differences[r] = exact_loo(r, 3) - exact_loo(r, 1);
    }
    json_t *loo = compare_json(folder, "mean.bnn", "y.csv", "-o", "loo", "--set", "s=3,1");
    assert_string_equal(json_string_value(json_at(loo, "by")), "loo");
    assert_near(json_number_at(loo, "ranking/0/set/s"), 1, 0);
    /* Ignoring that each row was fitted would be 0.9 too high. */
    assert_near(json_number_at(loo, "ranking/0/elpd"), elpd, 0.15);
    assert_true(json_number_at(loo, "ranking/0/pareto_k_max") < 0.7);
    assert_near(json_number_at(loo, "ranking/1/diff"),
                SWEEP_ROWS * gsl_stats_mean(differences, 1, SWEEP_ROWS), 0.2);
    assert_near(json_number_at(loo, "ranking/1/diff_se"),
                sqrt(SWEEP_ROWS) * gsl_stats_sd(differences, 1, SWEEP_ROWS), 0.05);

    json_t *refits = compare_json(folder, "mean.bnn", "y.csv", "-o", "refits", "--folds", "24");
    assert_near(json_number_at(refits, "ranking/0/elpd"), elpd, 0.15);
    assert_near(json_number_at(refits, "ranking/0/elpd"), json_number_at(loo, "ranking/0/elpd"),
                0.2);
    assert_near(json_number_at(refits, "ranking/0/outputs/y/rmse"),
                json_number_at(loo, "ranking/0/outputs/y/rmse"), 0.02);
}

/* scaled.bnn's mode is its training rows' mean, so it predicts normal(their mean, s * their sd).
 * Any scaling learned from held-out rows would show. */
typedef struct {
    double log_densities[SWEEP_ROWS], total, squared_error;
} held_out;

static held_out predict_by_hand(bool (*trains)(int other, int row), double s) {
    held_out all = {0};
    for (int row = 0; row < SWEEP_ROWS; row++) {
        double seen[SWEEP_ROWS];
        size_t count = 0;
        for (int r = 0; r < SWEEP_ROWS; r++) {
            if (trains(r, row)) seen[count++] = sweep_y(r);
        }
        if (count == 0) continue;
        double mean = gsl_stats_mean(seen, 1, count);
        all.log_densities[row] = log_normal(sweep_y(row), mean, s * gsl_stats_sd(seen, 1, count));
        all.total += all.log_densities[row];
        all.squared_error += pow(sweep_y(row) - mean, 2);
    }
    return all;
}

static bool at_other_site(int other, int row) {
    return other % SWEEP_SITES != row % SWEEP_SITES;
}

static void grouped_folds_leak_nothing(void **state) {
    scratch *folder = *state;
    json_t *sweep = compare_json(folder, "scaled.bnn", "y.csv", "-o", "sweep", "--method", "map",
                                 "--set", "s=1,3", "--group", "site");
    held_out narrow = predict_by_hand(at_other_site, 1), wide = predict_by_hand(at_other_site, 3);
    assert_near(json_number_at(sweep, "folds"), SWEEP_SITES, 0);
    assert_contains(json_string_value(json_at(sweep, "warnings/0")), "only 3 of the 5 folds");
    assert_near(json_number_at(sweep, "ranking/0/elpd"), narrow.total, 1e-4);
    assert_near(json_number_at(sweep, "ranking/1/diff"), wide.total - narrow.total, 1e-4);

    double y[SWEEP_ROWS], by_site[SWEEP_SITES] = {0};
    for (int r = 0; r < SWEEP_ROWS; r++) {
        y[r] = sweep_y(r);
        by_site[r % SWEEP_SITES] += wide.log_densities[r] - narrow.log_densities[r];
    }
    assert_near(json_number_at(sweep, "ranking/1/diff_se"),
                sqrt(SWEEP_SITES) * gsl_stats_sd(by_site, 1, SWEEP_SITES), 1e-4);
    assert_near(json_number_at(sweep, "ranking/0/outputs/y/fvu"),
                narrow.squared_error / gsl_stats_tss(y, 1, SWEEP_ROWS), 1e-5);
}

/* The file runs backwards in time, and three folds cut it into four stretches. */
static bool in_earlier_stretch(int other, int row) {
    return other / (SWEEP_ROWS / 4) > row / (SWEEP_ROWS / 4);
}

static void forward_folds_see_only_the_past(void **state) {
    json_t *sweep = compare_json(*state, "scaled.bnn", "y.csv", "-o", "sweep", "--method", "map",
                                 "--forward", "day", "--folds", "3");
    assert_near(json_number_at(sweep, "rows"), 18, 0);
    assert_near(json_number_at(sweep, "ranking/0/elpd"),
                predict_by_hand(in_earlier_stretch, 1).total, 1e-4);
}

/* Of mean.bnn, fitted to all rows. */
static double mode_of(double s) {
    double sum = 0;
    for (int r = 0; r < SWEEP_ROWS; r++) sum += sweep_y(r);
    return sum / (SWEEP_ROWS + s * s);
}

static const double test_rows[] = {1.2, 1.4, 1, 0.7, 1.6, 5.5};

static double stacked_log_density(double weight) {
    double total = 0;
    for (size_t r = 0; r < BNN_COUNT(test_rows); r++) {
        total += log(weight * exp(log_normal(test_rows[r], mode_of(1), 1)) +
                     (1 - weight) * exp(log_normal(test_rows[r], mode_of(3), 3)));
    }
    return total;
}

static void the_stack_is_the_best_mixture_and_predicts(void **state) {
    scratch *folder = *state;
    scratch_write("test.csv", "y\n1.2\n1.4\n1\n0.7\n1.6\n5.5\n");
    json_t *sweep = compare_json(folder, "mean.bnn", "y.csv", "-o", "sweep", "--method", "map",
                                 "--set", "s=1,3", "--test", "test.csv");
    json_t *narrow = entry_called(sweep, "s=1");
    assert_near(json_number_at(narrow, "elpd"), stacked_log_density(1), 1e-4);
    double weight = json_number_at(narrow, "stacking_weight");
    assert_true(weight > 0.1 && weight < 0.9);
    assert_true(stacked_log_density(weight) > stacked_log_density(weight + 0.02));
    assert_true(stacked_log_density(weight) > stacked_log_density(weight - 0.02));

    /* The folder may move, and each member reads the one standard input. */
    assert_int_equal(rename("sweep", "moved"), 0);
    command_process scoring =
        command_start(folder, WORDS("sh", "-c", "cat | \"$0\" score moved - --json", BNN_PROGRAM),
                      "test.csv", NULL);
    json_t *scores = parse_json(folder, command_expect(command_wait(folder, scoring), 0).out);
    assert_near(json_number_at(scores, "outputs/y/log_density") * json_number_at(scores, "rows"),
                stacked_log_density(weight), 1e-4);
    csv_output table = parse_csv(folder, run_bnn_ok(folder, "predict", "moved", "test.csv").out);
    double gap = mode_of(1) - mode_of(3);
    assert_near(csv_number_at(table, 0, "y_mean"), mode_of(3) + weight * gap, 1e-5);
    assert_near(csv_number_at(table, 0, "y_sd"),
                sqrt(weight + 9 * (1 - weight) + weight * (1 - weight) * gap * gap), 1e-5);
}

static void auto_leaves_loo_where_it_cannot_be_trusted(void **state) {
    scratch *folder = *state;
    command_result point = run_bnn_ok(folder, "compare", "mean.bnn", "y.csv", "-o", "a", "--method",
                                      "nuts,map", "--draws", "100", "--iterations", "50");
    assert_contains(point.out, "Chose k-fold for all variants");
    assert_contains(point.out, "Ranked by 5-fold");
    assert_refused(run_bnn(folder, "compare", "mean.bnn", "y.csv", "-o", "a", "--method",
                           "nuts,map", "--by", "loo"),
                   2, "--method map");

    scratch_write("far.csv", "y\n0\n0.1\n-0.2\n0.3\n-0.1\n25\n");
    json_t *sweep = compare_json(folder, "mean.bnn", "far.csv", "-o", "b");
    assert_string_equal(json_string_value(json_at(sweep, "by")), "kfold");
    assert_contains(json_string_value(json_at(sweep, "notes/0")), "Pareto k is above 0.7");
    command_result forced =
        run_bnn_ok(folder, "compare", "mean.bnn", "far.csv", "-o", "b", "--by", "loo");
    assert_contains(forced.out, "leave-one-out");
    assert_contains(forced.err, "Pareto k is above 0.7");
}

static void the_conclusion_names_the_best_and_the_simplest(void **state) {
    scratch *folder = *state;
    scratch_write("two.bnn", "output y\nparam a ~ normal(0, 1)\nparam b ~ normal(0, 1)\n"
                             "y ~ normal(a + b, 1)\n");
    /* The second prior is wider, so its mode is a little nearer to these rows. */
    scratch_write("close.csv", "y\n3\n0\n2.5\n0.5\n");
    scratch_write("clear.csv", "y\n3\n3.1\n2.9\n3\n");
    command_result result = run_bnn_ok(folder, "compare", "mean.bnn", "two.bnn", "y.csv", "-o", "s",
                                       "--method", "map", "--test", "close.csv");
    assert_contains(result.out, "The best is two.bnn, and the simplest that cannot be told from it "
                                "is mean.bnn, with 1 parameter against 2.");
    for (const char *const *title = WORDS("elpd", "diff", " se ", "RMSE", "coverage", "seconds");
         *title; title++) {
        assert_contains(result.out, *title);
    }
    result = run_bnn_ok(folder, "compare", "mean.bnn", "two.bnn", "y.csv", "-o", "s", "--method",
                        "map", "--test", "clear.csv");
    assert_contains(result.out, "The best is two.bnn, and no simpler variant");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        sweep_test(loo_matches_its_closed_form_and_exact_refits),
        sweep_test(grouped_folds_leak_nothing),
        sweep_test(forward_folds_see_only_the_past),
        sweep_test(the_stack_is_the_best_mixture_and_predicts),
        sweep_test(auto_leaves_loo_where_it_cannot_be_trusted),
        sweep_test(the_conclusion_names_the_best_and_the_simplest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
