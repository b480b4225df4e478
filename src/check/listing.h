/* The table of parameters and priors that `bnn check` prints. */
#ifndef BNN_CHECK_LISTING_H
#define BNN_CHECK_LISTING_H

#include "check/model.h"

/* `other` is the same model checked with other sizes; a size that differs there is shown as "?". */
void list_parameters(FILE *out, const checked_model *model, const checked_model *other);

#endif
