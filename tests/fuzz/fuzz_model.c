/* Any text is refused with a message, or goes through every stage of the compiler to C. */
#include "fuzz.h"

#include "compiler.h"
#include "support/columns.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const bnn_host *host = &bnn_compiling_host;
    bnn_pool pool = {0};
    bnn_notes warnings = {0};
    bnn_error error = {0};
    bnn_source source = {.path = "model.bnn",
                         .text = bnn_pool_format(&pool, "%.*s", (int)size, data)};
    bnn_column_request request;
    bool ok = host->request_columns(host, &source, &pool, &request, &error);
    if (ok) {
        size_t count = 0;
        char *text = NULL;
        const bnn_column *columns = invent_columns(&request, &pool, &count);
        require(columns);
        bnn_printout printout = size % 4 ? BNN_PRINT_C : BNN_PRINT_PARAMETERS;
        ok = bnn_generate(&source, columns, count, printout, &pool, &text, &warnings, &error);
        require(!ok || text);
    }
    if (!ok) require(error.status == BNN_FAILED && error.message[0]);
    /* A message quotes the model, so the words count only if they are the compiler's own. */
    require(!strstr(error.message, "internal error") || strstr(source.text, "internal error"));
    bnn_notes_free(&warnings);
    bnn_pool_free(&pool);
    return 0;
}
