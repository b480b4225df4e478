/* xoshiro256++, seeded through splitmix64, and its face towards GSL. */
#include "core/random.h"

#include <gsl/gsl_randist.h>

static uint64_t rotate_left(uint64_t bits, int count) {
    return bits << count | bits >> (64 - count);
}

static uint64_t splitmix(uint64_t counter) {
    uint64_t bits = counter + 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

bnn_random bnn_random_stream(uint64_t seed, uint64_t chain, bnn_purpose purpose) {
    uint64_t key = splitmix(splitmix(splitmix(seed) ^ chain) ^ (uint64_t)purpose);
    bnn_random random;
    for (size_t i = 0; i < 4; i++) random.state[i] = key = splitmix(key);
    return random;
}

uint64_t bnn_random_bits(bnn_random *random) {
    uint64_t *state = random->state;
    uint64_t result = rotate_left(state[0] + state[3], 23) + state[0];
    uint64_t shifted = state[1] << 17;
    state[2] ^= state[0];
    state[3] ^= state[1];
    state[1] ^= state[2];
    state[0] ^= state[3];
    state[2] ^= shifted;
    state[3] = rotate_left(state[3], 45);
    return result;
}

double bnn_random_uniform(bnn_random *random) {
    return ((double)(bnn_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

size_t bnn_random_below(bnn_random *random, size_t limit) {
    uint64_t uneven = -(uint64_t)limit % limit; /* 2^64 mod limit */
    uint64_t bits = bnn_random_bits(random);
    while (bits < uneven) bits = bnn_random_bits(random);
    return bits % limit;
}

static void seed_for_gsl(void *random, unsigned long seed) {
    *(bnn_random *)random = bnn_random_stream(seed, 0, BNN_STREAM_START);
}

static unsigned long bits_for_gsl(void *random) {
    return bnn_random_bits(random) >> 32;
}

static double uniform_for_gsl(void *random) {
    return bnn_random_uniform(random);
}

gsl_rng bnn_random_gsl(bnn_random *random) {
    static const gsl_rng_type type = {.name = "xoshiro256++",
                                      .max = UINT32_MAX,
                                      .size = sizeof(bnn_random),
                                      .set = seed_for_gsl,
                                      .get = bits_for_gsl,
                                      .get_double = uniform_for_gsl};
    return (gsl_rng){.type = &type, .state = random};
}

double bnn_random_normal(bnn_random *random) {
    gsl_rng view = bnn_random_gsl(random);
    return gsl_ran_gaussian_ziggurat(&view, 1);
}

void bnn_random_normals(bnn_random *random, double *normals, size_t count) {
    for (size_t i = 0; i < count; i++) normals[i] = bnn_random_normal(random);
}
