/* Writes one scheduled routine as a C function, with its scratch. */
#include "emit/expression.h"

enum { SHORTEST_VECTORISED = 8 }; /* loop over parameters */

static bool owns_memory(const emitter *e, const node *n) {
    return placed(e, n)->in_memory && !placed(e, n)->borrows;
}

/* Walking down the columns of this many weights misses the cache at every step. */
static bool turns_weights(const node *n) {
    enum { MOST_WALKED = 200 * 200 };
    return n->op == OP_DENSE_BACK && n->operands.items[0]->size > MOST_WALKED;
}

static void emit_member(emitter *e, const node *n) {
    const char *name = variable(e, n);
    if (is_wide(n)) {
        emit(e->w, "_Alignas(BNN_ALIGNMENT) bnn_real %s[%zu * %zu], %s_turned[TILE_ROWS * %zu];",
             name, n->shape.rows, padded_inputs(n), name, padded_inputs(n));
    } else if (n->op == OP_TOTAL || n->op == OP_OUTER) {
        emit(e->w, "%s %s[%zu];", n->size == 1 ? "bnn_wide" : "bnn_vec", name, n->size);
    } else if (n->rate & BY_ROW) {
        emit(e->w, "bnn_vec %s[%zu * TILE];", name, n->size);
    } else {
        emit(e->w, "double %s[%zu];", name, n->size);
    }
}

static bool emit_scratch(emitter *e) {
    bool any = false;
    for (size_t i = 0; i < e->s->nodes.count; i++) {
        const node *n = e->s->nodes.items[i];
        if (!owns_memory(e, n) && !placed(e, n)->is_narrowed) continue;
        if (!any) emit(e->w, "struct %s_scratch {", e->s->routine->name);
        any = true;
        if (owns_memory(e, n)) emit_member(e, n);
        if (turns_weights(n))
            emit(e->w, "bnn_real %s_weight[%zu];", variable(e, n), n->operands.items[0]->size);
        if (placed(e, n)->is_narrowed)
            emit(e->w, "bnn_real %s_real[%zu];", variable(e, n), n->size);
    }
    if (any) emit(e->w, "};\n");
    return any;
}

static void emit_constant_arrays(emitter *e) {
    for (size_t i = 0; i < e->s->nodes.count; i++) {
        const node *n = e->s->nodes.items[i];
        if (n->op != OP_CONSTANT || (n->size == 1 && !placed(e, n)->needs_address)) continue;
        emit(e->w, "static const double %s[] = {", variable(e, n));
        for (size_t j = 0; j < n->size; j++) emit(e->w, "%s,", c_number(e->c, n->numbers[j]));
        emit(e->w, "};");
    }
}

static void show_source(emitter *e, const step *t) {
    int line = (t->target ? t->target : t->source)->line;
    if (line == e->last_line || (t->kind == STEP_STORE && is_view(e->s, t->source))) return;
    emit_source_line(e->w, line);
    e->last_line = line;
}

static void emit_kernel(emitter *e, const node *n) {
    node *const *in = n->operands.items;
    const char *out = address(e, n), *second = n->operands.count > 1 ? address(e, in[1]) : NULL;
    if (!second) {
        emit(e->w, "%s(%s, %s, %zu, TILE, vectors);", operations[n->op].layer_kernel, out,
             address(e, in[0]), n->size);
    } else if (is_wide(n)) {
        emit(e->w, "bnn_dense_outer_wide(%s, %s_turned, %zu, %s, %s, %zu, %zu, TILE, vectors);",
             out, out, padded_inputs(n), address(e, in[0]), second, in[0]->size, in[1]->size);
    } else if (n->op == OP_OUTER) {
        emit(e->w, "bnn_dense_outer(%s, %s, %s, %zu, %zu, TILE, vectors);", out, address(e, in[0]),
             second, in[0]->size, in[1]->size);
    } else if (turns_weights(n)) {
        emit(e->w, "bnn_dense(%s, s->%s_weight, NULL, %s, %zu, %zu, TILE, vectors);", out,
             variable(e, n), second, n->size, in[1]->size);
    } else if (n->op == OP_DENSE_BACK) {
        emit(e->w, "bnn_dense_back(%s, %s_real, %s, %zu, %zu, TILE, vectors);", out,
             variable(e, in[0]), second, in[1]->size, n->size);
    } else {
        const char *bias =
            n->operands.count > 2 ? format_text(e->c, "%s_real", variable(e, in[2])) : "NULL";
        emit(e->w, "bnn_dense%s(%s, %s_real, %s, %s, %zu, %zu, TILE, vectors);",
             e->s->routine->is_hot ? "" : "_any", out, variable(e, in[0]), bias, second, n->size,
             in[1]->size);
    }
}

static void emit_store(emitter *e, const store *result, const char *index, bool in_rows) {
    const char *value = element(e, result->value, index, in_rows);
    const char *place = add_offset(e->c, result->offset, index);
    if (result->kind == WRITE_ROW) {
        emit(e->w, "bnn_store_rows(results + (%s) * stride + first + v * BNN_LANES, %s);", place,
             value);
    } else if (result->kind == WRITE_SLOT) {
        emit(e->w, "in[(%s) * TILE + v] = %s;", place, value);
    } else {
        emit(e->w, "%s[%s] %s %s;", result->array, place, result->kind == ADD ? "+=" : "=", value);
    }
}

static void emit_fold(emitter *e, const step *t, const char *index, bool in_rows) {
    const node *n = t->target;
    const char *value = element(e, t->source, index, in_rows);
    if (n->op == OP_TOTAL) {
        emit(e->w, "%s += %s;", variable(e, n), value);
    } else if (n->op == OP_OUTER) {
        emit(e->w, "bnn_add_products(%s, %s, %s + v, %zu, TILE);", variable(e, n), value,
             address(e, n->operands.items[1]), n->shape.columns);
    } else if (n->op == OP_SCATTER) {
        emit(e->w, "bnn_scatter(%s, %s, %s);", address(e, n),
             element(e, n->operands.items[1], "0", true), value);
    } else {
        const char *sum = element(e, n, broadcast_index(e->c, t->source, n, index), in_rows);
        if (n->op == OP_REDUCE)
            emit(e->w, "%s += %s;", sum, value);
        else
            emit(e->w, "%s = bnn_%smaximum(%s, %s);", sum, in_rows ? "v" : "", sum, value);
    }
}

static void emit_step(emitter *e, const step *t, const char *index, bool in_rows) {
    const node *n = t->target;
    show_source(e, t);
    switch (t->kind) {
    case STEP_VALUE: {
        const char *value = definition(e, n, index);
        const char *type = placed(e, n)->in_memory ? ""
                           : in_rows               ? "const bnn_vec "
                                                   : "const double ";
        emit(e->w, "%s%s = %s;", type, element(e, n, index, in_rows), value);
        break;
    }
    case STEP_PART: {
        const char *value = element(e, t->source, index, in_rows);
        emit(e->w, "%s = %s;", element(e, n, add_offset(e->c, t->offset, index), in_rows), value);
        break;
    }
    case STEP_FOLD: emit_fold(e, t, index, in_rows); break;
    case STEP_KERNEL: emit_kernel(e, n); break;
    case STEP_STORE: emit_store(e, t->store, index, in_rows); break;
    }
}

static bool folds(const step *t, op_code op) {
    return t->kind == STEP_FOLD && t->target->op == op;
}

static void emit_fold_starts(emitter *e, const loop *l, bool in_rows) {
    for (size_t j = 0; j < l->step_count; j++) {
        const step *t = &l->steps[j];
        if (!folds(t, OP_REDUCE) && !folds(t, OP_LARGEST)) continue;
        const char *start = folds(t, OP_REDUCE) ? "0" : "-INFINITY";
        if (!placed(e, t->target)->in_memory) {
            emit(e->w, "double %s = %s;", variable(e, t->target), start);
        } else {
            emit(e->w,
                 in_rows ? "for (size_t k = 0; k < %zu * TILE; k++) %s[k] = bnn_splat(%s);"
                         : "for (size_t k = 0; k < %zu; k++) %s[k] = %s;",
                 t->target->size, address(e, t->target), start);
        }
    }
}

/* Sums over parameters vectorise only where the compiler is told that it may reorder them. */
static void emit_simd_pragma(emitter *e, const loop *l) {
    if (!e->s->routine->is_hot || l->extent < SHORTEST_VECTORISED) return;
    const char *clauses = "";
    for (size_t j = 0; j < l->step_count; j++) {
        const step *t = &l->steps[j];
        if (t->kind != STEP_FOLD) continue;
        if (t->target->op != OP_REDUCE || placed(e, t->target)->in_memory) return;
        clauses = format_text(e->c, "%s reduction(+ : %s)", clauses, variable(e, t->target));
    }
    emit(e->w, "#pragma omp simd%s", clauses);
}

/* The steps for one element. A total over the tile stays in a register until the tile's end. */
static void emit_tile_loop(emitter *e, const loop *l, const char *index) {
    bool has_outer = false;
    for (size_t j = 0; j < l->step_count; j++) {
        const node *n = l->steps[j].target;
        if (folds(&l->steps[j], OP_TOTAL)) emit(e->w, "bnn_vec %s = {0};", variable(e, n));
        if (folds(&l->steps[j], OP_OUTER)) {
            has_outer = true;
            emit(e->w, "bnn_vec %s[%zu];", variable(e, n), n->shape.columns);
            emit(e->w, "bnn_copy_vectors(%s, %s + i * %zu, %zu);", variable(e, n), address(e, n),
                 n->shape.columns, n->shape.columns);
        }
    }
    if (has_outer) emit(e->w, "#pragma GCC unroll 2");
    emit(e->w, "for (size_t v = 0; v < vectors; v++) {");
    for (size_t j = 0; j < l->step_count; j++) emit_step(e, &l->steps[j], index, true);
    emit(e->w, "}");
    for (size_t j = 0; j < l->step_count; j++) {
        const node *n = l->steps[j].target;
        if (folds(&l->steps[j], OP_TOTAL)) {
            emit(e->w, n->size == 1 ? "bnn_add_wide(%s, %s);" : "%s[i] += %s;", address(e, n),
                 variable(e, n));
        } else if (folds(&l->steps[j], OP_OUTER)) {
            emit(e->w, "bnn_copy_vectors(%s + i * %zu, %s, %zu);", address(e, n), n->shape.columns,
                 variable(e, n), n->shape.columns);
        }
    }
}

static void emit_loop(emitter *e, const loop *l, bool in_rows) {
    const char *index = l->extent > 1 ? "i" : "0";
    show_source(e, &l->steps[0]);
    emit_fold_starts(e, l, in_rows);
    if (!in_rows) emit_simd_pragma(e, l);
    if (l->extent > 1) emit(e->w, "for (size_t i = 0; i < %zu; i++) {", l->extent);
    if (in_rows && l->extent > 0) {
        emit_tile_loop(e, l, index);
    } else {
        for (size_t j = 0; j < l->step_count; j++) emit_step(e, &l->steps[j], index, in_rows);
    }
    if (l->extent > 1) emit(e->w, "}");
}

static void emit_phase(emitter *e, phase when) {
    for (size_t i = 0; i < e->s->loop_counts[when]; i++)
        emit_loop(e, &e->s->loops[when][i], when == IN_ROWS);
}

static void emit_rows(emitter *e) {
    for (size_t i = 0; i < e->s->nodes.count; i++) {
        const node *n = e->s->nodes.items[i];
        if (placed(e, n)->is_narrowed) {
            const char *name = variable(e, n);
            emit(e->w, "const bnn_real *%s_real = bnn_narrow(s->%s_real, %s, %zu);", name, name,
                 address(e, n), n->size);
        }
        if (turns_weights(n)) {
            emit(e->w, "bnn_turn_weights(s->%s_weight, %s_real, %zu, %zu);", variable(e, n),
                 variable(e, n->operands.items[0]), n->operands.items[1]->size, n->size);
        }
        if (n->op == OP_TOTAL || n->op == OP_OUTER || n->op == OP_SCATTER) {
            emit(e->w, "memset(%s, 0, sizeof %s);", address(e, n), address(e, n));
        }
    }
    bool fills = e->s->routine->fills_slots;
    emit_blank(e->w);
    emit(e->w, "for (size_t first = 0; first < rows; first += TILE_ROWS) {");
    emit(e->w, "%sbnn_vec *in = (%sbnn_vec *)tiles + first / BNN_LANES * SLOTS;",
         fills ? "" : "const ", fills ? "" : "const ");
    emit(e->w, "const size_t vectors = %s;",
         fills ? "TILE" : "bnn_vectors_for(rows - first, TILE)");
    emit_phase(e, IN_ROWS);
    emit(e->w, "}");
    for (size_t i = 0; i < e->s->nodes.count; i++) {
        const node *n = e->s->nodes.items[i];
        if ((n->op == OP_TOTAL || n->op == OP_OUTER) && n->size > 1 && !is_wide(n)) {
            emit(e->w, "bnn_sum_lanes(%s, %zu);", address(e, n), n->size);
        }
    }
}

bool emit_routine(writer *w, const graph *g, const schedule *s) {
    const routine *r = s->routine;
    emitter e = {
        .w = w, .c = w->c, .s = s, .names = allocate(w->c, g->nodes.count, sizeof *e.names)};
    bool has_scratch = emit_scratch(&e);
    emit(w, "/* %s */", r->purpose);
    emit(w, "static %s %s(%s) {", r->result ? "double" : "void", r->name, r->parameters);
    if (has_scratch) {
        emit(w,
             r->on_stack ? "struct %s_scratch scratch, *s = &scratch;"
                         : "struct %s_scratch *restrict s = context->scratch;",
             r->name);
    }
    if (r->prologue) emit(w, "%s", r->prologue);
    emit_constant_arrays(&e);
    emit_phase(&e, BEFORE_ROWS);
    if (s->loop_counts[IN_ROWS]) emit_rows(&e);
    emit_phase(&e, AFTER_ROWS);
    if (r->result) emit(w, "return %s;", element(&e, r->result, "0", false));
    emit(w, "}\n");
    return has_scratch;
}
