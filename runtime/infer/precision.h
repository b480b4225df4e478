/* Whether single precision is good enough for a model on its data. */
#ifndef BNN_INFER_PRECISION_H
#define BNN_INFER_PRECISION_H

#include "infer/settings.h"
#include "table/dataset.h"

/* Takes the same rows under the model's two descriptors, and measures the rounding noise of the
 * log likelihood near a mode. Where that would harm inference, it warns and sets
 * settings->precision to double. The settings are resolved. Call it before a new fit only. */
bool bnn_check_precision(const bnn_dataset *in_single, const bnn_dataset *in_double,
                         bnn_settings *settings, bnn_notes *warnings, bnn_error *error);

#endif
