/* The rows and models of the tests of sweeps. */
#include "support/sweeps.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

double sweep_y(int row) {
    return 1 + 1.3 * sin(2.4 * row) + 0.3 * (row % SWEEP_SITES);
}

int sweep_setup(void **state) {
    int status = scratch_setup(state);
    scratch_write("mean.bnn", "const s = 1\nconst unused = 1\noutput y\n"
                              "param m ~ normal(0, 1)\ny ~ normal(m, s)\n");
    scratch_write("scaled.bnn", "const s = 1\noutput y = standardize(y)\n"
                                "param m ~ normal(0, 1)\ny ~ normal(m, s)\n");
    FILE *file = fopen("y.csv", "w");
    assert_non_null(file);
    fputs("y,site,day\n", file);
    for (int r = 0; r < SWEEP_ROWS; r++) {
        fprintf(file, "%.17g,%c,2024-01-%02d\n", sweep_y(r), 'a' + r % SWEEP_SITES, SWEEP_ROWS - r);
    }
    fclose(file);
    return status;
}

json_t *entry_called(json_t *sweep, const char *label) {
    json_t *ranking = json_at(sweep, "ranking");
    for (size_t i = 0; i < json_array_size(ranking); i++) {
        json_t *entry = json_array_get(ranking, i);
        if (strcmp(json_string_value(json_at(entry, "label")), label) == 0) return entry;
    }
    fail_msg("no variant is called '%s'", label);
    return NULL;
}

static json_t *timeless(json_t *sweep) {
    json_t *ranking = json_deep_copy(json_at(sweep, "ranking"));
    for (size_t i = 0; i < json_array_size(ranking); i++) {
        json_object_del(json_array_get(ranking, i), "seconds");
        json_object_del(json_array_get(ranking, i), "fit");
    }
    return ranking;
}

void assert_same_ranking(json_t *a, json_t *b) {
    json_t *first = timeless(a), *second = timeless(b);
    bool same = json_array_size(first) > 0 && json_equal(first, second);
    json_decref(first);
    json_decref(second);
    assert_true(same);
}

void await_file(command_process process, const char *pattern) {
    for (;; usleep(1000)) {
        glob_t found;
        int outcome = glob(pattern, 0, NULL, &found);
        globfree(&found);
        if (outcome == 0) return;
        siginfo_t ended = {0};
        waitid(P_PID, (id_t)process.pid, &ended, WEXITED | WNOHANG | WNOWAIT);
        if (ended.si_pid) fail_msg("the process ended before it made %s", pattern);
    }
}
