/* Turns generated C into a loaded model, through a cache of shared objects. */
#ifndef BNN_TOOLCHAIN_CACHE_H
#define BNN_TOOLCHAIN_CACHE_H

#include "bnn/model.h"
#include "core/error.h"

/* Any number of threads and processes may share the cache. The model is never unloaded. */
bool load_generated(const char *code, bnn_precision precision, const bnn_model **model,
                    bnn_error *error);

#endif
