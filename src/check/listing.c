#include "check/listing.h"

#include <string.h>

static const char *size_text(compilation *c, size_t size, size_t other) {
    return size == other ? format_text(c, "%zu", size) : "?";
}

static const char *head_text(compilation *c, const bnn_block *block, bnn_shape other) {
    const char *columns = size_text(c, block->shape.columns, other.columns);
    if (block->shape.rank == 0) return block->name;
    if (block->shape.rank == 1) return format_text(c, "%s[%s]", block->name, columns);
    return format_text(c, "%s[%s, %s]", block->name, size_text(c, block->shape.rows, other.rows),
                       columns);
}

void list_parameters(FILE *out, const checked_model *model, const checked_model *other) {
    enum { WIDEST_ALIGNED = 40 };
    compilation *c = model->g.c;
    const char **heads = allocate(c, model->parameter_count, sizeof *heads);
    size_t width = 0;
    for (size_t i = 0; i < model->parameter_count; i++) {
        bnn_shape unknown = {0},
                  shape = i < other->parameter_count ? other->parameters[i]->block.shape : unknown;
        heads[i] = head_text(c, &model->parameters[i]->block, shape);
        if (strlen(heads[i]) > width && strlen(heads[i]) <= WIDEST_ALIGNED)
            width = strlen(heads[i]);
    }
    for (size_t i = 0; i < model->parameter_count; i++) {
        const bnn_block *block = &model->parameters[i]->block;
        fprintf(out, "%-*s ~ %s%s%s\n", (int)width, heads[i], block->prior_text,
                block->centered ? "" : "  # non-centred", block->conjugacy ? "  # conjugate" : "");
    }
    if (model->dimension == other->dimension) {
        fprintf(out, "%zu parameter%s\n", model->dimension, model->dimension == 1 ? "" : "s");
    } else {
        fputs("The sizes shown as ? depend on the data.\n", out);
    }
}
