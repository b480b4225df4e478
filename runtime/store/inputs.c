/* Saves and reads a run's model text and training rows. */
#include "store/inputs.h"

#include "store/folder.h"

#include <math.h>
#include <string.h>

#define TEXT_FILE "model.bnn"
#define ROWS_FILE "rows.bin"

bool bnn_describe_inputs(bnn_pool *pool, const bnn_table *table, const bnn_dataset *training,
                         bnn_manifest *manifest, bnn_error *error) {
    const bnn_model *model = training->model;
    bnn_saved_block *blocks = bnn_pool_alloc(pool, model->block_count, sizeof *blocks);
    const char **labels = bnn_pool_alloc(pool, model->feature_count, sizeof *labels);
    size_t count = model->feature_count, size = sizeof(double);
    const bnn_scaling *scaling = &training->scaling;
    manifest->scaling =
        (bnn_scaling){.center = bnn_pool_copy(pool, scaling->center, count, size),
                      .scale = bnn_pool_copy(pool, scaling->scale, count, size),
                      .minimum = bnn_pool_copy(pool, scaling->minimum, count, size),
                      .maximum = bnn_pool_copy(pool, scaling->maximum, count, size)};
    if (!blocks || !labels || pool->failed) return bnn_fail_memory(error);
    for (size_t b = 0; b < model->block_count; b++) {
        blocks[b] = (bnn_saved_block){model->blocks[b].name, model->blocks[b].shape};
    }
    for (size_t f = 0; f < count; f++) labels[f] = model->slots[f].label;

    manifest->model_hash = model->hash;
    manifest->block_count = model->block_count;
    manifest->blocks = blocks;
    manifest->dimension = model->dimension;
    manifest->data_path = table->path;
    manifest->rows = table->rows;
    manifest->column_count = table->column_count;
    manifest->columns = table->columns;
    manifest->feature_count = count;
    manifest->feature_labels = labels;
    return true;
}

static size_t rows_bytes(size_t rows, size_t column_count) {
    return rows * (column_count + 1) * sizeof(double);
}

/* The file holds each column in turn, and then the line numbers. */
static bnn_span rows_part(const bnn_table *table, size_t index) {
    if (index == table->column_count) return (bnn_span){table->lines, table->rows * sizeof(size_t)};
    return (bnn_span){table->cells[index], table->rows * sizeof(double)};
}

bool bnn_rows_checksum(const bnn_table *table, uint64_t *checksum, bnn_error *error) {
    XXH3_state_t *hash = XXH3_createState();
    if (!hash) return bnn_fail_memory(error);
    XXH3_64bits_reset(hash);
    for (size_t i = 0; i <= table->column_count; i++) {
        bnn_span part = rows_part(table, i);
        XXH3_64bits_update(hash, part.bytes, part.size);
    }
    *checksum = XXH3_64bits_digest(hash);
    XXH3_freeState(hash);
    return true;
}

bool bnn_write_inputs(const char *run_folder, const bnn_table *table, bnn_manifest *manifest,
                      bnn_error *error) {
    bnn_pool pool = {0};
    size_t count = table->column_count + 1;
    bnn_span *parts = bnn_pool_alloc(&pool, count, sizeof *parts);
    if (!parts) return bnn_fail_memory(error);
    for (size_t i = 0; i < count; i++) parts[i] = rows_part(table, i);
    bnn_span text = {manifest->source.text, strlen(manifest->source.text)};
    manifest->text_checksum = XXH3_64bits(text.bytes, text.size);
    bool written =
        bnn_rows_checksum(table, &manifest->rows_checksum, error) &&
        bnn_write_parts(bnn_path_in(&pool, run_folder, TEXT_FILE), 0, &text, 1, false, error) &&
        bnn_write_parts(bnn_path_in(&pool, run_folder, ROWS_FILE), 0, parts, count, false, error);
    bnn_pool_free(&pool);
    return written;
}

bool bnn_read_inputs(bnn_pool *pool, const char *run_folder, bnn_manifest *manifest,
                     bnn_error *error) {
    const char *path = bnn_path_in(pool, run_folder, TEXT_FILE);
    char *text = NULL;
    size_t size = 0;
    if (!bnn_read_saved(pool, path, &text, &size, error)) return false;
    if (XXH3_64bits(text, size) != manifest->text_checksum) {
        return bnn_fail_damaged(error, path, "is cut short or altered");
    }
    manifest->source.text = text;
    return bnn_verify_file(bnn_path_in(pool, run_folder, ROWS_FILE),
                           rows_bytes(manifest->rows, manifest->column_count),
                           manifest->rows_checksum, NULL, error);
}

/* Generated code indexes by a category's cell, so a checksum that agrees is not enough. */
static bool holds_levels(const bnn_column *column, const double *cells, size_t rows) {
    for (size_t r = 0; column->is_category && r < rows; r++) {
        double level = cells[r];
        if (!(level >= -1 && level < (double)column->level_count && level == floor(level))) {
            return false;
        }
    }
    return true;
}

bool bnn_map_rows(bnn_pool *pool, bnn_mapping **mappings, const char *run_folder,
                  const bnn_manifest *manifest, bnn_table *table, bnn_error *error) {
    const char *path = bnn_path_in(pool, run_folder, ROWS_FILE);
    size_t rows = manifest->rows, count = manifest->column_count;
    double **cells = bnn_pool_alloc(pool, count, sizeof *cells);
    const void *bytes = NULL;
    if (!cells) return bnn_fail_memory(error);
    if (!bnn_map_file(pool, mappings, path, rows_bytes(rows, count), &bytes, error)) {
        return false;
    }
    for (size_t c = 0; c < count; c++) {
        cells[c] = (double *)bytes + c * rows;
        if (!holds_levels(&manifest->columns[c], cells[c], rows)) {
            return bnn_fail_damaged(error, path, "has a level that its column lacks");
        }
    }
    *table = (bnn_table){.path = manifest->data_path,
                         .rows = rows,
                         .column_count = count,
                         .columns = (bnn_column *)manifest->columns,
                         .cells = cells,
                         .lines = (size_t *)bytes + count * rows};
    return true;
}
