/* A small table and models whose held-out densities have closed forms, for the tests of sweeps. */
#ifndef TESTS_SUPPORT_SWEEPS_H
#define TESTS_SUPPORT_SWEEPS_H

#include "support/command.h"

enum { SWEEP_ROWS = 24, SWEEP_SITES = 3 };

/* Row r of "y.csv" has this y, site r % SWEEP_SITES and day SWEEP_ROWS - r. */
double sweep_y(int row);

/* A scratch folder with "y.csv" and two models of an unknown mean m with a standard normal prior
 * and noise of sd s: "mean.bnn" of y, and "scaled.bnn" of standardize(y). The first also has a
 * constant called `unused`. */
int sweep_setup(void **state);
#define sweep_test(test) cmocka_unit_test_setup_teardown(test, sweep_setup, scratch_teardown)

#define compare_json(folder, ...) \
    parse_json(folder, run_bnn_ok(folder, "compare", "--json", __VA_ARGS__).out)

/* The ranking's entry with this label. */
json_t *entry_called(json_t *sweep, const char *label);
/* Equal to the last bit, in all but the seconds and the folders' names. */
void assert_same_ranking(json_t *a, json_t *b);
/* Returns once a file matches the pattern, which the running process is to make. */
void await_file(command_process process, const char *pattern);

#endif
