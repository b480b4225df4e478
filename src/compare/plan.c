/* What a plan owns. */
#include "compare/plan.h"

job_result *new_results(plan *sweep, size_t count) {
    result_list *list =
        bnn_pool_alloc(&sweep->call->pool, 1, sizeof *list + count * sizeof *list->items);
    if (!list) return NULL;
    list->earlier = sweep->results;
    list->count = count;
    sweep->results = list;
    return list->items;
}

bool fail_alone(plan *sweep, bnn_error *error) {
    sweep->members.out_of_step = true;
    return bnn_fail_memory(error);
}

void free_plan(plan *sweep) {
    for (result_list *list = sweep->results; list; list = list->earlier) {
        for (size_t i = 0; i < list->count; i++) job_result_free(&list->items[i]);
    }
    for (size_t f = 0; f < sweep->file_count; f++) {
        bnn_table_free(&sweep->files[f].table);
        bnn_table_free(&sweep->files[f].test);
    }
    bnn_notes_free(&sweep->notes);
}
