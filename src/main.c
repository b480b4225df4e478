/* The bnn program. */
#include "commands/commands.h"
#include "compare/command.h"
#include "compiler.h"

int main(int argc, char **argv) {
    const bnn_command *const commands[] = {&bnn_compare_command, &bnn_check_command,
                                           &bnn_emit_command};
    return bnn_cli_main(&bnn_compiling_host, commands, BNN_COUNT(commands), argc, argv);
}
