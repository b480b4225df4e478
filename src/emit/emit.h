/* From a program to C. */
#ifndef BNN_EMIT_EMIT_H
#define BNN_EMIT_EMIT_H

#include "emit/writer.h"
#include "schedule/schedule.h"

/* A whole translation unit that exports the model's descriptor. */
void emit_model(FILE *out, const program *p);
/* Only the static functions of a program from build_predictor, in C99. They need simd/scalar.h,
 * <string.h> and a bnn_context with `center`, `scale` and `new_effects`. */
void emit_predictor(FILE *out, const program *p);

/* routine.c. Returns whether the routine has a `struct NAME_scratch`. */
bool emit_routine(writer *w, const graph *g, const schedule *s);

/* descriptor.c: the tables that describe the model. */
void emit_tables(writer *w, const checked_model *model);

#endif
