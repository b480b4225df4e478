/* The compiler, as the commands see it. */
#ifndef BNN_COMPILER_H
#define BNN_COMPILER_H

#include "cli/host.h"

/* The host that compiles models and caches them. */
extern const bnn_host bnn_compiling_host;

#endif
