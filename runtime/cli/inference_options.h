/* The options of inference, for `fit` and `compare`. Every group here fills one bnn_settings,
 * which starts as bnn_settings_unset(). */
#ifndef BNN_CLI_INFERENCE_OPTIONS_H
#define BNN_CLI_INFERENCE_OPTIONS_H

#include "cli/command.h"

/* --method stands apart, since `compare` takes a list of them. */
extern const bnn_option_group bnn_method_group;
extern const bnn_option_group bnn_inference_group;
extern const bnn_option_group bnn_sampler_group;
extern const bnn_option_group bnn_optimiser_group;

#endif
