/* The C for one element of a scheduled value. In the row loop an element is a vector of rows:
 * the v-th of its tile. */
#ifndef BNN_EMIT_EXPRESSION_H
#define BNN_EMIT_EXPRESSION_H

#include "emit/emit.h"

typedef struct {
    writer *w;
    compilation *c;
    const schedule *s;
    const char **names; /* by node id */
    size_t named;
    int last_line; /* of the model, shown as a comment */
} emitter;

/* Kernels with this many units and inputs keep plain totals; see bnn_dense_outer_wide. */
enum { WIDE_LAYER = 32 };
bool is_wide(const node *outer);
size_t padded_inputs(const node *outer);

const placement *placed(const emitter *e, const node *n);
const char *variable(emitter *e, const node *n);
const char *add_offset(compilation *c, size_t offset, const char *index);
/* Where element `index` of `whole` lies in `part`, which broadcasts to it. */
const char *broadcast_index(compilation *c, const node *whole, const node *part, const char *index);

const char *address(emitter *e, const node *n);
const char *element(emitter *e, const node *n, const char *index, bool in_rows);
/* The expression that computes the element, where `element` would name it. */
const char *definition(emitter *e, const node *n, const char *index);

#endif
