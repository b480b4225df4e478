/* The list of the runtime's commands. Each is defined in the file of its name. */
#include "cli/commands.h"

const bnn_command *const bnn_runtime_commands[] = {
    NULL,
};
