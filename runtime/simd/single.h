/* Types and constants of the vector functions in single precision. double.h explains them. */
#ifndef BNN_SIMD_SINGLE_H
#define BNN_SIMD_SINGLE_H

typedef float bnn_real;
typedef unsigned bnn_word;

#define BNN_PRECISION BNN_SINGLE
#define BNN_MANTISSA_BITS 23
#define BNN_EXPONENT_BIAS 127
#define BNN_SMALLEST_NORMAL 0x1p-126
#define BNN_EXP_LOWEST (-104)
#define BNN_EXP_HIGHEST 89
#define BNN_TANH_FLAT 10
#define BNN_SIN_REDUCIBLE 4000

static const bnn_real bnn_ln2_parts[] = {0.693145752F, 1.42860682e-06F};
static const bnn_real bnn_pi_parts[] = {3.14160156F, -8.90716910e-06F, -1.74122761e-09F,
                                        1.24467443e-13F};

#endif
