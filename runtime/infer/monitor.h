/* How a long computation reports its progress, and learns that it must stop. */
#ifndef BNN_INFER_MONITOR_H
#define BNN_INFER_MONITOR_H

#include <stdbool.h>

/* A zeroed monitor, or a NULL one, never stops anything. */
typedef struct {
    /* May be NULL. It is called after every iteration, from any thread, so it must be cheap and
     * thread-safe. `stage` is a static text such as "optimising"; `share` estimates, from 0 to 1,
     * how much of that stage is done. Returning false cancels the work, which then fails with the
     * status BNN_INTERRUPTED. */
    bool (*report)(void *context, const char *stage, double share);
    void *context;
    /* The bnn_seconds() at which to settle for the best so far; 0 for never. */
    double deadline;
} bnn_monitor;

#endif
