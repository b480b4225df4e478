/* Types and constants of the vector functions in double precision. */
#ifndef BNN_SIMD_DOUBLE_H
#define BNN_SIMD_DOUBLE_H

typedef double bnn_real;
typedef unsigned long long bnn_word;

#define BNN_PRECISION BNN_DOUBLE
#define BNN_MANTISSA_BITS 52
#define BNN_EXPONENT_BIAS 1023
#define BNN_SMALLEST_NORMAL 0x1p-1022
#define BNN_EXP_LOWEST (-746) /* exp is 0 below this */
#define BNN_EXP_HIGHEST 710   /* and infinite above this */
#define BNN_TANH_FLAT 20      /* tanh rounds to 1 from here on */
#define BNN_SIN_REDUCIBLE 1e6 /* up to here, multiples of bnn_pi_parts are exact */

/* Each sums to its constant. All parts but the last are short, so that their multiples are exact.
 */
static const bnn_real bnn_ln2_parts[] = {0.6931471805601177, -1.7239444525614835e-13};
static const bnn_real bnn_pi_parts[] = {3.1415926534682512, 1.2154201012607932e-10,
                                        4.044532497591901e-21};

/* From scripts/fit_polynomials.py. */

#endif
