/* Finds the columns that a model's inputs and outputs mention, before any data are read. */
#include "check/request.h"

#include <string.h>

typedef struct {
    compilation *c;
    bnn_column *columns;
    size_t count;
    map *indices;
    const expr *star;
} column_search;

digest mention_key(const expr *mention) {
    if (mention->kind != EXPR_CALL) return digest_more(digest_text(mention->text), "number", 6);
    if (mention->list.count == 1) return digest_text(mention->list.items[0]->text);
    return digest_more(digest_text(""), &mention->place.start, sizeof mention->place.start);
}

static void add_column(column_search *search, const expr *mention, bnn_column column) {
    if (map_get(search->indices, mention_key(mention))) return;
    size_t *index = allocate(search->c, 1, sizeof *index);
    *index = search->count;
    map_put(search->c, search->indices, mention_key(mention), index);
    column.needed_to_predict = true;
    APPEND(search->c, search->columns, search->count, column);
}

bool is_column_name(const expr *e) {
    return e->kind == EXPR_NAME || e->kind == EXPR_STRING;
}

static const char *level_text(compilation *c, const expr *e) {
    bool negative = is_call(e, "unary -") && e->list.items[0]->kind == EXPR_NUMBER;
    if (e->label || !(is_column_name(e) || e->kind == EXPR_NUMBER || negative)) {
        FAIL_AT(c, e->place, "a level is a quoted text or a number");
    }
    return is_column_name(e) ? e->text : span_text(c, e->place);
}

static void find_category(column_search *search, const expr *call) {
    compilation *c = search->c;
    if (call->list.count == 0 || !is_column_name(call->list.items[0]) ||
        call->list.items[0]->label) {
        FAIL_AT(c, call->place, "category takes a column's name, and then perhaps its levels");
    }
    size_t count = call->list.count - 1;
    const char **levels = allocate(c, count, sizeof *levels);
    map seen = {0};
    for (size_t i = 0; i < count; i++) {
        expr *e = call->list.items[i + 1];
        levels[i] = level_text(c, e);
        if (map_get(&seen, digest_text(levels[i]))) {
            FAIL_AT(c, e->place, "the level '%s' is listed twice", levels[i]);
        }
        map_put(c, &seen, digest_text(levels[i]), e);
    }
    add_column(search, call,
               (bnn_column){.name = call->list.items[0]->text,
                            .is_category = true,
                            .level_count = count,
                            .levels = count ? levels : NULL});
}

static void find_columns(column_search *search, const expr *e, bool in_arithmetic) {
    if (is_column_name(e)) {
        bool is_pi = in_arithmetic && e->kind == EXPR_NAME && strcmp(e->text, "pi") == 0;
        if (!is_pi) add_column(search, e, (bnn_column){.name = e->text});
    } else if (is_call(e, "category")) {
        find_category(search, e);
    } else if (e->kind == EXPR_STAR) {
        if (search->star) {
            begin_error(search->c, e->place, "a model has only one '*'");
            add_note(search->c, search->star->place, "this one takes all other columns");
            stop(search->c);
        }
        search->star = e;
    } else {
        bool groups = e->kind == EXPR_LIST || is_call(e, "standardize");
        for (size_t i = 0; i < e->list.count; i++) {
            find_columns(search, e->list.items[i], in_arithmetic || !groups);
        }
    }
}

bnn_column_request index_request(compilation *c, statement_list statements, map *indices) {
    column_search search = {.c = c, .indices = indices};
    for (size_t i = 0; i < statements.count; i++) {
        const statement *s = statements.items[i];
        if (s->kind == STATEMENT_INPUT || s->kind == STATEMENT_OUTPUT) {
            find_columns(&search, s->value, false);
        }
    }
    expr_list left_out = search.star ? search.star->list : (expr_list){0};
    const char **except = allocate(c, left_out.count, sizeof *except);
    for (size_t i = 0; i < left_out.count; i++) except[i] = left_out.items[i]->text;
    return (bnn_column_request){.column_count = search.count,
                                .columns = search.columns,
                                .star = search.star != NULL,
                                .except_count = left_out.count,
                                .except = except};
}

bnn_column_request request_columns(compilation *c, statement_list statements) {
    return index_request(c, statements, &(map){0});
}

bool has_open_sizes(const bnn_column_request *request) {
    for (size_t i = 0; i < request->column_count; i++) {
        if (request->columns[i].is_category && request->columns[i].level_count == 0) return true;
    }
    return request->star;
}

check_options stand_in_columns(compilation *c, const bnn_column_request *request, size_t size) {
    const char **names = allocate(c, size, sizeof *names);
    for (size_t i = 0; i < size; i++) names[i] = format_text(c, "?%zu", i + 1);
    size_t named = request->column_count, count = named + (request->star ? size : 0);
    bnn_column *columns = allocate(c, count, sizeof *columns);
    for (size_t i = 0; i < count; i++) {
        columns[i] = i < named ? request->columns[i] : (bnn_column){.name = names[i - named]};
        if (!columns[i].is_category || columns[i].level_count) continue;
        columns[i].level_count = size;
        columns[i].levels = names;
    }
    return (check_options){.columns = columns, .column_count = count};
}
