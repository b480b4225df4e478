/* The generator against its reference output and its distributions' moments. */
#include "core/random.h"
#include "support/testing.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <math.h>

enum { DRAWS = 200000 };

static void it_gives_the_reference_sequence(void **state) {
    (void)state;
    const uint64_t expected[] = {41943041U, 58720359U, 3588806011781223U, 3591011842654386U,
                                 9228616714210784205U};
    bnn_random random = {{1, 2, 3, 4}};
    for (size_t i = 0; i < 5; i++) assert_int_equal(bnn_random_bits(&random), expected[i]);
}

static void neighbouring_streams_are_uncorrelated(void **state) {
    (void)state;
    bnn_random streams[] = {
        bnn_random_stream(0, 0, BNN_STREAM_START), bnn_random_stream(1, 0, BNN_STREAM_START),
        bnn_random_stream(0, 1, BNN_STREAM_START), bnn_random_stream(0, 0, BNN_STREAM_SAMPLER)};
    for (size_t a = 0; a < 4; a++) {
        for (size_t b = 0; b <= a; b++) {
            bnn_random first = streams[a], second = streams[b];
            double sum = 0;
            for (int i = 0; i < DRAWS; i++) {
                sum += bnn_random_normal(&first) * bnn_random_normal(&second);
            }
            assert_near(sum / DRAWS, a == b, 4 * sqrt(2.0 / DRAWS));
        }
    }
}

static void distributions_have_the_right_mass_below_a_point(void **state) {
    (void)state;
    bnn_random random = bnn_random_stream(1, 0, BNN_STREAM_CHECK);
    gsl_rng view = bnn_random_gsl(&random);
    const size_t huge = SIZE_MAX / 3 * 2; /* a plain remainder would put 2/3 in its lower half */
    double uniform = 0, normal = 0, below = 0, gamma = 0;
    for (int i = 0; i < DRAWS; i++) {
        uniform += bnn_random_uniform(&random) < 0.3;
        normal += bnn_random_normal(&random) < -1;
        below += bnn_random_below(&random, huge) < huge / 2;
        gamma += gsl_ran_gamma(&view, 2, 1) < 1;
    }
    double tolerance = 4 * sqrt(0.25 / DRAWS);
    assert_near(uniform / DRAWS, 0.3, tolerance);
    assert_near(normal / DRAWS, gsl_cdf_ugaussian_P(-1), tolerance);
    assert_near(below / DRAWS, 0.5, tolerance);
    assert_near(gamma / DRAWS, 1 - 2 / M_E, tolerance);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_gives_the_reference_sequence),
        cmocka_unit_test(neighbouring_streams_are_uncorrelated),
        cmocka_unit_test(distributions_have_the_right_mass_below_a_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
