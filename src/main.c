/* The bnn program. */
#include "commands/commands.h"
#include "compiler.h"

int main(int argc, char **argv) {
    return bnn_cli_main(&bnn_compiling_host, bnn_compiler_commands, bnn_compiler_command_count,
                        argc, argv);
}
