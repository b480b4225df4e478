/* Runs independent jobs on the threads of one process, or of all the ranks of an MPI run.
 *
 * Every rank runs the same code and ends each round with every result, so all make the same
 * decisions. They must therefore call these functions in the same order. */
#ifndef BNN_COMPARE_TEAM_H
#define BNN_COMPARE_TEAM_H

#include "cli/progress.h"
#include "compare/cluster.h"

#include <stdint.h>

typedef struct {
    const cluster *ranks; /* NULL for a process on its own */
    bool leads;           /* the one that prints, and writes the sweep's own files */
    bool out_of_step;     /* the other ranks do not know of this one's failure */
    size_t threads;
    bnn_progress *progress; /* the leader's; the caller's to start and finish */
} team;

typedef struct {
    bool succeeded;
    bnn_error error;
    bnn_notes notes;
    bnn_pool pool;
    void *data; /* in the pool; it is copied between ranks, so it holds no pointers */
    size_t size;
} job_result;

/* Fills in a zeroed result, but for `succeeded`, which it returns. It may use so many threads. */
typedef bool team_job(const void *context, size_t index, size_t threads, job_result *result);

typedef struct {
    team_job *job;
    const void *context;
    size_t count;
    double work; /* by which each job advances the progress of its own process */
} team_round;

/* `threads` is 0 for this process's share of the cores. */
bool team_join(team *members, bnn_pool *pool, size_t threads, bnn_error *error);
void team_leave(const team *members);

/* True if `succeeded` is on every rank. Otherwise all get the first failing rank's error. */
bool team_agree(const team *members, bool succeeded, bnn_error *error);
uint64_t team_leaders_value(const team *members, uint64_t own);

/* Starts the jobs in order, and fills one zeroed result for each. A job's failure is not the
 * round's, but an interruption is. Free the results in any case. */
bool team_run(team *members, const team_round *round, job_result *results, bnn_error *error);
void *job_result_data(job_result *result, size_t size); /* zeroed; NULL if memory fails */
void job_result_free(job_result *result);

#endif
