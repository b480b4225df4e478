/* The file operations that a fit is made of. Errors name the path and the reason. */
#ifndef BNN_STORE_IO_H
#define BNN_STORE_IO_H

#include "core/pool.h"

#include <stdint.h>
#include <xxhash.h>

/* Numbers go to disk, and are mapped back, as they lie in memory. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(size_t) == sizeof(uint64_t),
               "the fit format is little-endian, with 64-bit counts");

typedef struct {
    const void *bytes;
    size_t size;
} bnn_span;

/* Writes the parts one after another from an offset, and creates the file if need be. `durable`
 * waits until the disk has the whole file. */
bool bnn_write_parts(const char *path, size_t offset, const bnn_span *parts, size_t count,
                     bool durable, bnn_error *error);
/* A reader sees the old file or the new one, whenever this stops. */
bool bnn_replace_file(const char *path, bnn_span contents, bool durable, bnn_error *error);
bool bnn_file_exists(const char *path);

#define bnn_fail_damaged(error, path, why) \
    bnn_fail(error, "the fit is damaged: '%s' %s; restore it, or fit again", path, why)

/* All of one of a fit's files, followed by a NUL that *size does not count. */
bool bnn_read_saved(bnn_pool *pool, const char *path, char **bytes, size_t *size, bnn_error *error);

/* Checks the first `size` bytes of a file against their XXH3 checksum. `state` may be NULL; if
 * not, it is left ready for the bytes that follow. */
bool bnn_verify_file(const char *path, size_t size, uint64_t checksum, XXH3_state_t *state,
                     bnn_error *error);

typedef struct bnn_mapping bnn_mapping;

/* Maps the first `size` bytes of a file, which has that many, and adds them to the list. */
bool bnn_map_file(bnn_pool *pool, bnn_mapping **list, const char *path, size_t size,
                  const void **bytes, bnn_error *error);
void bnn_unmap_files(bnn_mapping **list);

#endif
