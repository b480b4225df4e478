#include "autodiff/program.h"

#include "autodiff/autodiff.h"

#include <string.h>

#define CONTEXT "const bnn_context *context, "
#define VALUES CONTEXT "const double *restrict values, "
#define ROWS "const void *tiles, size_t rows, "

void add_store(graph *g, routine *r, store_kind kind, const char *array, size_t offset,
               node *value) {
    /* The parts of a joined vector go straight to their places. */
    node_list parts = value->op == OP_JOIN ? value->operands : (node_list){&value, 1};
    for (size_t i = 0; i < parts.count; offset += parts.items[i++]->size) {
        APPEND(g->c, r->stores, r->store_count, ((store){kind, array, offset, parts.items[i]}));
    }
}

routine *add_routine(program *p, routine r) {
    APPEND(p->model->g.c, p->routines, p->routine_count, r);
    return &p->routines[p->routine_count - 1];
}

node_list routine_roots(graph *g, const routine *r) {
    node_list roots = {0};
    for (size_t i = 0; i < r->store_count; i++) add_node(g, &roots, r->stores[i].value);
    if (r->result) add_node(g, &roots, r->result);
    return roots;
}

static void add_read_row(program *p) {
    checked_model *model = p->model;
    routine *r = add_routine(p, (routine){.name = "read_row",
                                          .purpose = "A row's features, before standardising.",
                                          .parameters = "const double *cells, double *features",
                                          .on_stack = true});
    node_list features = {0};
    for (size_t i = 0; i < model->feature_count; i++)
        add_node(&model->g, &features, model->slots[i].value);
    add_store(&model->g, r, WRITE, "features", 0, ir_join(&model->g, features));
}

static void add_gradient(checked_model *model, routine *r) {
    graph *g = &model->g;
    node *one = ir_constant(g, 1);
    node **gradients = differentiate_reverse(g, (node_list){&r->result, 1}, &one);
    for (size_t i = 0; i < model->parameter_count; i++) {
        const parameter *param = model->parameters[i];
        node *gradient = gradients[param->value->id];
        if (gradient) add_store(g, r, ADD, "gradient", param->block.offset, gradient);
    }
}

static void add_prior(program *p) {
    checked_model *model = p->model;
    routine *r = add_routine(p, (routine){.name = "prior",
                                          .purpose = "The log prior density and its gradient.",
                                          .parameters = VALUES "double *terms, double *gradient",
                                          .is_hot = true});
    for (size_t i = 0; i < model->parameter_count; i++) {
        const parameter *param = model->parameters[i];
        model->g.line = param->block.line;
        add_store(&model->g, r, WRITE, "terms", i, param->log_density);
        r->result = ir_add(&model->g, r->result, param->log_density);
    }
    add_gradient(model, r);
}

static void add_prior_arguments(program *p) {
    graph *g = &p->model->g;
    routine *r = add_routine(p, (routine){.name = "prior_arguments",
                                          .purpose = "The arguments of each prior.",
                                          .parameters = VALUES "double *arguments"});
    for (size_t i = 0; i < p->model->parameter_count; i++) {
        parameter *param = p->model->parameters[i];
        for (size_t j = 0; j < param->prior.count; j++) {
            node *argument = param->prior.arguments[j];
            /* The runtime repeats an argument along the block, which suits a row but no column. */
            if (argument->shape.rows > 1) argument = ir_expand(g, argument, param->block.shape);
            param->block.arguments[j] = (bnn_range){p->argument_count, argument->size};
            add_store(g, r, WRITE, "arguments", p->argument_count, argument);
            p->argument_count += argument->size;
        }
    }
}

static void add_derive(program *p) {
    routine *r = add_routine(p, (routine){.name = "derive",
                                          .purpose = "The named values that need no row.",
                                          .parameters = VALUES "double *derived"});
    for (size_t i = 0; i < p->model->let_count; i++) {
        named_value *named = &p->model->lets[i];
        if (named->let.per_row) continue;
        named->let.offset = p->derived_count;
        add_store(&p->model->g, r, WRITE, "derived", p->derived_count, named->value);
        p->derived_count += named->let.size;
    }
}

static void add_likelihood(program *p) {
    checked_model *model = p->model;
    graph *g = &model->g;
    node *sum = NULL;
    for (size_t i = 0; i < model->response_count; i++) {
        const response *r = model->responses[i];
        g->line = r->output.line;
        node *term = r->log_likelihood;
        if (r->weight)
            term = FORMULA(g, "choose(w, w * term, 0)", {"w", r->weight}, {"term", term});
        sum = ir_add(g, sum, term);
    }
    node *unpadded = FORMULA(g, "choose(valid, sum, 0)", {"valid", ir_valid(g)}, {"sum", sum});
    routine *r = add_routine(
        p, (routine){.name = "likelihood",
                     .purpose =
                         "The hot loop: each tile goes forward, through the noise model and back.",
                     .parameters = VALUES ROWS "double *gradient",
                     .over_rows = true,
                     .is_hot = true,
                     .result = ir_total(g, unpadded)});
    add_gradient(model, r);
}

static size_t add_result(program *p, routine *r, node *value) {
    size_t offset = p->result_count;
    add_store(&p->model->g, r, r->over_rows ? WRITE_ROW : WRITE, "results", offset, value);
    p->result_count += value->size;
    return offset;
}

static void add_noise_arguments(program *p, routine *r, response *output) {
    size_t first = p->result_count;
    for (size_t i = 0; i < output->noise.count; i++) add_result(p, r, output->noise.arguments[i]);
    output->output.arguments = (bnn_range){first, p->result_count - first};
}

static routine *add_evaluate(program *p) {
    checked_model *model = p->model;
    routine *r = add_routine(
        p, (routine){.name = "evaluate",
                     .purpose = "Each row's noise arguments, log likelihood and named values.",
                     .parameters = VALUES ROWS "double *results, size_t stride",
                     .over_rows = true});
    for (size_t i = 0; i < model->response_count; i++) {
        response *output = model->responses[i];
        add_noise_arguments(p, r, output);
        output->output.log_likelihood = add_result(p, r, output->log_likelihood);
    }
    for (size_t i = 0; i < model->let_count; i++) {
        named_value *named = &model->lets[i];
        if (named->let.per_row) named->let.offset = add_result(p, r, named->value);
    }
    return r;
}

static node *row_direction(void *context, const node *leaf) {
    checked_model *model = context;
    const char *array = "values_direction";
    if (leaf->op == OP_SLOT) {
        const bnn_slot *first = &model->slots[leaf->offset].slot;
        if (!first->is_input || first->is_category) return NULL;
        array = "features_direction";
    } else if (strcmp(leaf->array, "values") != 0) {
        return NULL;
    }
    return ir_argument(&model->g, array, leaf->offset, leaf->shape, BY_PARAMETER);
}

/* Gives the routine the derivative of each of the original's results, in the same places. */
static void add_tangents(checked_model *model, routine *r, const routine *original) {
    graph *g = &model->g;
    node **tangents = differentiate_forward(g, routine_roots(g, original), row_direction, model);
    for (size_t i = 0; i < original->store_count; i++) {
        const store *s = &original->stores[i];
        node *tangent = tangents[s->value->id];
        if (!tangent) tangent = ir_expand(g, ir_constant(g, 0), s->value->shape);
        add_store(g, r, s->kind, s->array, s->offset, tangent);
    }
}

static void add_evaluate_tangent(program *p, routine evaluate) {
    routine *r = add_routine(
        p, (routine){.name = "evaluate_tangent",
                     .purpose = "Forward mode: each row result's derivative along a direction.",
                     .parameters = VALUES "const double *values_direction, "
                                          "const double *features_direction, " ROWS
                                          "double *results, size_t stride",
                     .over_rows = true});
    add_tangents(p->model, r, &evaluate);
}

static program *new_program(checked_model *model) {
    program *p = allocate(model->g.c, 1, sizeof *p);
    p->model = model;
    add_read_row(p);
    return p;
}

program *build_program(checked_model *model) {
    program *p = new_program(model);
    add_likelihood(p);
    add_prior(p);
    add_transforms(p);
    add_prior_arguments(p);
    add_derive(p);
    add_evaluate_tangent(p, *add_evaluate(p));
    return p;
}

program *build_predictor(checked_model *model) {
    program *p = new_program(model);
    routine *r = add_routine(
        p, (routine){.name = "noise_arguments",
                     .purpose = "The arguments of each noise model, for one row and one draw.",
                     .parameters = VALUES "const double *features, double *results",
                     .on_stack = true});
    for (size_t i = 0; i < model->response_count; i++)
        add_noise_arguments(p, r, model->responses[i]);
    routine arguments = *r;
    r = add_routine(p, (routine){.name = "noise_tangents",
                                 .purpose = "Their derivatives along a direction in the values.",
                                 .parameters = VALUES "const double *values_direction, "
                                                      "const double *features, double *results",
                                 .on_stack = true});
    add_tangents(model, r, &arguments);
    return p;
}
