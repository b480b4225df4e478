/* The few things that a sweep asks of MPI. The library is loaded only in a process that a launcher
 * started, so no other run pays for it or needs it installed. */
#ifndef BNN_COMPARE_CLUSTER_H
#define BNN_COMPARE_CLUSTER_H

#include "core/pool.h"

/* Use it from one thread at a time. MPI ends every rank if a call fails or a rank dies. */
typedef struct cluster cluster;
struct cluster {
    int rank, size;
    int neighbours; /* ranks on this machine, this one included */

    void (*send)(const cluster *ranks, int to, long message);
    long (*receive)(const cluster *ranks, int from);
    /* These two sleep while they wait, where MPI would keep a core busy. */
    int (*await_sender)(const cluster *ranks);
    void (*await_all)(const cluster *ranks);
    void (*broadcast)(const cluster *ranks, int from, void *bytes, size_t size);
    void (*leave)(const cluster *ranks);
};

/* *ranks is NULL unless mpirun or srun started this process as one of several. */
bool join_cluster(bnn_pool *pool, const cluster **ranks, bnn_error *error);

#endif
