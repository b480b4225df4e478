/* The commands that need no compiler, so that standalone executables have them too. */
#ifndef BNN_CLI_COMMANDS_H
#define BNN_CLI_COMMANDS_H

#include "cli/command.h"

/* In the order of --help. It ends with NULL. */
extern const bnn_command *const bnn_runtime_commands[];

#endif
