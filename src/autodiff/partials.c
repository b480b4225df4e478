/* The partial derivatives that both modes use. */
#include "autodiff/autodiff.h"
#include "ir/formula.h"

node *times_partial(graph *g, node *result, size_t operand, node *factor) {
    const char *text = operations[result->op].derivatives[operand];
    if (!text) return NULL;
    bindings names = operand_bindings(result->operands.items, result->operands.count);
    bind_name(&names, "y", result);
    bind_name(&names, "g", factor);
    return ir_expand(g, formula(g, text, &names), result->shape);
}

node *largest_partials(graph *g, node *result) {
    return FORMULA(g, "equal(a, y) / sum(equal(a, y))", {"a", result->operands.items[0]},
                   {"y", result});
}
