#include "emit/expression.h"

#include <stdlib.h>
#include <string.h>

typedef enum { SUM, PRODUCT, UNARY, PRIMARY } precedence;

typedef struct {
    const char *text;
    precedence binds;
} fragment;

bool is_wide(const node *outer) {
    return outer->op == OP_OUTER && outer->shape.rows >= WIDE_LAYER &&
           outer->shape.columns >= WIDE_LAYER;
}

size_t padded_inputs(const node *outer) {
    enum { WIDEST_PAIR = 32 }; /* numbers in two vectors */
    return (outer->shape.columns + WIDEST_PAIR - 1) / WIDEST_PAIR * WIDEST_PAIR;
}

const placement *placed(const emitter *e, const node *n) {
    return &e->s->placements[n->id];
}

const char *variable(emitter *e, const node *n) {
    if (placed(e, n)->borrows) n = placed(e, n)->borrows;
    if (!e->names[n->id]) e->names[n->id] = c_identifier(e->c, n->name, ++e->named);
    return e->names[n->id];
}

const char *add_offset(compilation *c, size_t offset, const char *index) {
    if (offset == 0) return index;
    if (index[strspn(index, "0123456789")] == '\0') {
        return format_text(c, "%zu", offset + strtoul(index, NULL, 10));
    }
    return format_text(c, "%zu + %s", offset, index);
}

static const char *grouped(compilation *c, const char *index) {
    return strchr(index, ' ') ? format_text(c, "(%s)", index) : index;
}

const char *broadcast_index(compilation *c, const node *whole, const node *part,
                            const char *index) {
    if (part->size == 1) return "0";
    return format_text(c, "%s %c %zu", grouped(c, index), part->shape.rows == 1 ? '%' : '/',
                       whole->shape.columns);
}

/* The array that holds a value, and where in it the value starts. */
static const char *locate(emitter *e, const node *n, size_t *offset) {
    if (is_in_tile(e->s, n)) {
        *offset += n->op == OP_SLOT ? n->offset : (size_t)n->slot;
        return "in";
    }
    *offset += n->offset;
    if (n->op == OP_SLICE) return locate(e, n->operands.items[0], offset);
    if (n->op == OP_ARGUMENT) return n->array;
    return n->op == OP_CONSTANT ? variable(e, n) : format_text(e->c, "s->%s", variable(e, n));
}

const char *address(emitter *e, const node *n) {
    size_t offset = 0;
    const char *array = locate(e, n, &offset);
    if (offset == 0) return array;
    return format_text(e->c, "%s + %zu%s", array, offset, n->rate & BY_ROW ? " * TILE" : "");
}

static const char *stored_element(emitter *e, const node *n, const char *index) {
    size_t offset = 0;
    const char *array = locate(e, n, &offset);
    index = add_offset(e->c, offset, index);
    if (!(n->rate & BY_ROW)) return format_text(e->c, "%s[%s]", array, index);
    if (strcmp(index, "0") == 0) return format_text(e->c, "%s[v]", array);
    return format_text(e->c, "%s[%s * TILE + v]", array, grouped(e->c, index));
}

static fragment define(emitter *e, const node *n, const char *index);

static fragment refer(emitter *e, const node *n, const char *index, bool in_rows) {
    if (n->size == 1) index = "0";
    if (in_rows && !(n->rate & BY_ROW)) {
        return (fragment){format_text(e->c, "bnn_splat(%s)", refer(e, n, index, false).text),
                          PRIMARY};
    }
    if (n->op == OP_CONSTANT && n->size == 1) {
        const char *number = c_number(e->c, n->numbers[0]);
        return (fragment){number, number[0] == '-' ? UNARY : PRIMARY};
    }
    if (placed(e, n)->is_inlined) return define(e, n, index);
    bool is_local = !is_view(e->s, n) && !placed(e, n)->in_memory;
    return (fragment){is_local ? variable(e, n) : stored_element(e, n, index), PRIMARY};
}

static const char *operand(emitter *e, const node *n, size_t k, const char *index,
                           precedence least) {
    fragment f = refer(e, n->operands.items[k], index, (n->rate & BY_ROW) != 0);
    return f.binds < least ? format_text(e->c, "(%s)", f.text) : f.text;
}

static fragment define_elementwise(emitter *e, const node *n, const char *index) {
    const operation *op = &operations[n->op];
    if (n->op == OP_NEGATE) {
        return (fragment){format_text(e->c, "-%s", operand(e, n, 0, index, PRIMARY)), UNARY};
    }
    if (!op->scalar) {
        precedence binds = n->op == OP_ADD || n->op == OP_SUBTRACT ? SUM : PRODUCT;
        const char *left = operand(e, n, 0, index, binds),
                   *right = operand(e, n, 1, index, binds + 1);
        return (fragment){format_text(e->c, "%s %s %s", left, op->name, right), binds};
    }
    const char *text = format_text(e->c, "%s(", n->rate & BY_ROW ? op->vector : op->scalar);
    for (size_t k = 0; k < op->arity; k++) {
        text = format_text(e->c, "%s%s%s", text, operand(e, n, k, index, SUM),
                           k + 1 < op->arity ? ", " : ")");
    }
    return (fragment){text, PRIMARY};
}

static const char *sum_of_lanes(emitter *e, const node *totals, const char *index) {
    const char *array = address(e, totals);
    if (totals->size == 1) return format_text(e->c, "bnn_sum_wide(%s)", array);
    if (!is_wide(totals)) return format_text(e->c, "(double)((bnn_real *)%s)[%s]", array, index);
    size_t inputs = totals->shape.columns;
    index = grouped(e->c, index);
    return format_text(e->c, "(double)%s[%s / %zu * %zu + %s %% %zu]", array, index, inputs,
                       padded_inputs(totals), index, inputs);
}

static fragment define(emitter *e, const node *n, const char *index) {
    node *const *in = n->operands.items;
    switch (n->op) {
    case OP_VALID: return (fragment){"bnn_valid_rows(v, rows - first)", PRIMARY};
    case OP_COUNTER:
        return (fragment){format_text(e->c, "(double)%s", grouped(e->c, index)), UNARY};
    case OP_EXPAND:
        return refer(e, in[0], broadcast_index(e->c, n, in[0], index), (n->rate & BY_ROW) != 0);
    case OP_LANES: return (fragment){sum_of_lanes(e, in[0], index), UNARY};
    case OP_GATHER: {
        const char *table = address(e, in[0]), *level = element(e, in[1], "0", true);
        return (fragment){format_text(e->c, "bnn_gather(%s, %s, %s)", table, level,
                                      element(e, in[2], "0", false)),
                          PRIMARY};
    }
    default: return define_elementwise(e, n, index);
    }
}

const char *element(emitter *e, const node *n, const char *index, bool in_rows) {
    return refer(e, n, index, in_rows).text;
}

const char *definition(emitter *e, const node *n, const char *index) {
    return define(e, n, index).text;
}
