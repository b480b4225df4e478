/* The functions of the model descriptor, each as values of the IR and the places they go. */
#ifndef BNN_AUTODIFF_PROGRAM_H
#define BNN_AUTODIFF_PROGRAM_H

#include "check/model.h"

typedef enum {
    WRITE,     /* array[offset + i] = value */
    ADD,       /* array[offset + i] += value */
    WRITE_ROW, /* a row result */
    WRITE_SLOT
} store_kind;

typedef struct {
    store_kind kind;
    const char *array;
    size_t offset;
    node *value;
} store;

typedef struct {
    const char *name, *purpose;
    const char *parameters; /* in C */
    const char *prologue;   /* C statements, or NULL */
    bool over_rows;
    bool fills_slots; /* so it computes derived slots, where the others read them */
    bool is_hot;
    bool on_stack; /* its scratch, as it has no context to borrow from */
    store *stores;
    size_t store_count;
    node *result; /* or NULL */
} routine;

typedef struct {
    checked_model *model;
    routine *routines;
    size_t routine_count;
    size_t argument_count, derived_count, result_count;
} program;

/* Also settles where each argument, `let` and row result lies. */
program *build_program(checked_model *model);
/* For a single_row model: read_row, and the noise models' arguments as plain numbers. */
program *build_predictor(checked_model *model);

void add_store(graph *g, routine *r, store_kind kind, const char *array, size_t offset,
               node *value);
routine *add_routine(program *p, routine r);
node_list routine_roots(graph *g, const routine *r);

/* transforms.c: constrain, unconstrain, constrain_gradient and prior_tangent. */
void add_transforms(program *p);

#endif
