/* Threads that stay ready between rounds of short jobs. Starting threads for each gradient, as
 * bnn_parallel_for would, can cost as much as the gradient. */
#ifndef BNN_INFER_CREW_H
#define BNN_INFER_CREW_H

#include "core/parallel.h"

typedef struct bnn_crew bnn_crew;

/* `threads` counts the caller, who is worker 0. Returns NULL when out of memory. */
bnn_crew *bnn_crew_create(size_t threads, bnn_job *job, void *context);
/* Runs jobs 0 to count - 1 in any order, and returns when all are done. */
void bnn_crew_run(bnn_crew *crew, size_t count);
void bnn_crew_free(bnn_crew *crew); /* accepts NULL */

#endif
