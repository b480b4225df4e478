/* A fit in progress: what the driver shares with its two ways of making draws. */
#ifndef BNN_CLI_SESSION_H
#define BNN_CLI_SESSION_H

#include "cli/driver.h"
#include "store/draws.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    const bnn_driver *driver;
    size_t threads;
    bnn_pool pool;
    bnn_folder *folder;
    bnn_manifest manifest;
    bnn_dataset in_double, in_single;
    const bnn_dataset *training; /* the one that inference uses */
    double clock_zero;           /* the bnn_seconds() at which an unbroken run would have begun */

    /* One for each chain. */
    bnn_checkpoint *resumed; /* where this session found it */
    bnn_draw_writer *writers;

    bool hopeless; /* inference itself failed, so a rerun would too */

    pthread_mutex_t lock; /* guards what follows */
    atomic_bool failed;   /* may be read without the lock */
    bnn_error failure;    /* the first of any thread */
    double share_shown;
    const char *stage_shown;
} bnn_session;

/* Each makes all the draws that the settings ask for, and checkpoints them. */
bool bnn_session_sample(bnn_session *session, bnn_error *error);
bool bnn_session_approximate(bnn_session *session, bnn_error *error);

/* Reads the checkpoints, and opens a writer at each. */
bool bnn_session_open_chains(bnn_session *session, bnn_error *error);
/* Refuses settings whose draws would not fit on the disk or in memory. */
bool bnn_session_check_room(const bnn_session *session, bnn_error *error);
bool bnn_session_save(bnn_session *session, bnn_error *error);

/* Any thread may call the rest. */
double bnn_session_seconds(const bnn_session *session);
/* Whether the fit has taken long enough to be worth waiting for the disk. */
bool bnn_session_is_durable(const bnn_session *session);
/* `stage` is a static text; `share` is that of this session's work. */
void bnn_session_show(bnn_session *session, const char *stage, double share);
void bnn_session_fail(bnn_session *session, const bnn_error *failure);
/* False after a failure or an interruption; the second also gives the reason. */
bool bnn_session_may_go_on(const bnn_session *session);
bool bnn_session_check(const bnn_session *session, bnn_error *error);

#endif
