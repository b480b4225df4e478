/* The part of a sweep's report that compares the variants. */
#ifndef BNN_REPORT_RANKING_H
#define BNN_REPORT_RANKING_H

#include "report/page.h"
#include "sweep/sweep.h"

/* The conclusion, the ranking and the variants that failed. `output` names the first output. */
void bnn_report_ranking(bnn_page *page, const bnn_sweep *sweep, const char *output);
/* The score against each thing that was swept, and against time. In tradeoffs.c. */
void bnn_report_tradeoffs(bnn_page *page, const bnn_sweep *sweep);

#endif
