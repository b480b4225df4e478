/* Every model in models/ passes its gradient check, and learns the process that made its rows. */
#include "support/command.h"
#include "support/samples.h"

#include <string.h>

enum { TRAINING_ROWS = 200, TEST_ROWS = 500 };

/* How far, in nats a row, a fit may fall short of the true process on new rows. Learning from 200
 * rows costs between 0.01 and 0.16 with these seeds. */
#define ALLOWED_SHORTFALL 0.2

typedef struct {
    const char *model;
    scratch *folder;
} model_case;

static int setup(void **state) {
    return scratch_setup((void **)&((model_case *)*state)->folder);
}

static int teardown(void **state) {
    return scratch_teardown((void **)&((model_case *)*state)->folder);
}

static double mean_of(scratch *folder, json_t *summary, const char *parameter) {
    return json_number_at(summary, bnn_pool_format(&folder->pool, "parameters/%s/mean", parameter));
}

/* What the comments in the models promise of their parameters. */
static void check_parameters(scratch *folder, const char *model, json_t *summary) {
    if (strcmp(model, "hybrid") == 0) assert_near(mean_of(folder, summary, "effect"), 4, 0.8);
    if (strcmp(model, "survival") == 0) assert_near(mean_of(folder, summary, "shape"), 2.5, 0.6);
    if (strcmp(model, "robust") == 0) assert_true(mean_of(folder, summary, "df") < 10);
    if (strcmp(model, "relevance") == 0 || strcmp(model, "horseshoe") == 0) {
        assert_true(mean_of(folder, summary, "relevance[5]") <
                    0.2 * mean_of(folder, summary, "relevance[1]"));
    }
}

static void checks_and_fits(void **state) {
    const model_case *test = *state;
    scratch *folder = test->folder;
    const char *path = sample_model_path(&folder->pool, test->model);
    sample_write(test->model, "train.csv", TRAINING_ROWS, 1);
    double truth = sample_write(test->model, "test.csv", TEST_ROWS, 2);

    command_result check = run_bnn_ok(folder, "check", path, "train.csv");
    assert_null(strstr(check.err, "warning"));
    command_result fit =
        run_bnn_ok(folder, "fit", path, "train.csv", "-o", "fit", "--json", "--method", "nuts",
                   "--chains", "1", "--warmup", "150", "--draws", "100", "--max-depth", "7");
    check_parameters(folder, test->model, parse_json(folder, fit.out));

    json_t *score =
        parse_json(folder, run_bnn_ok(folder, "score", "fit", "test.csv", "--json").out);
    const char *key =
        bnn_pool_format(&folder->pool, "outputs/%s/log_density", sample_output(test->model));
    double shortfall = truth - json_number_at(score, key);
    print_message("%s: %.3f nats a row below the truth\n", test->model, shortfall);
    assert_true(shortfall > -0.02 && shortfall < ALLOWED_SHORTFALL);
}

int main(void) {
    bnn_pool pool = {0};
    int failures = 0;
    for (const char *const *model = sample_models(&pool); *model; model++) {
        model_case test = {*model, NULL};
        const struct CMUnitTest tests[] = {{*model, checks_and_fits, setup, teardown, &test}};
        failures += cmocka_run_group_tests(tests, NULL, NULL);
    }
    bnn_pool_free(&pool);
    return failures;
}
