#include "support/command.h"

#include "core/files.h"
#include "store/io.h"

#include <csv.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int scratch_setup(void **state) {
    scratch *folder = calloc(1, sizeof *folder);
    assert_non_null(folder);
    const char *parent = getenv("TMPDIR");
    char *previous = getcwd(NULL, 0);
    assert_non_null(previous);
    folder->previous = bnn_pool_format(&folder->pool, "%s", previous);
    free(previous);
    char *path = bnn_pool_format(&folder->pool, "%s/bnn-test-XXXXXX", parent ? parent : "/tmp");
    assert_non_null(path);
    assert_non_null(mkdtemp(path));
    folder->path = path;
    folder->documents = json_array();
    *state = folder;
    return chdir(path);
}

int scratch_teardown(void **state) {
    scratch *folder = *state;
    bool clean = chdir(folder->previous) == 0 && bnn_remove_tree(folder->path);
    json_decref(folder->documents);
    bnn_pool_free(&folder->pool);
    free(folder);
    return clean ? 0 : -1;
}

const char *scratch_write(const char *path, const char *text) {
    bnn_error error;
    if (!bnn_write_file(path, text, strlen(text), &error)) fail_msg("%s", error.message);
    return path;
}

char *scratch_read(scratch *folder, const char *path) {
    bnn_error error;
    char *text = NULL;
    size_t size = 0;
    if (!bnn_read_saved(&folder->pool, path, &text, &size, &error)) {
        fail_msg("%s", error.message);
    }
    return text;
}

static size_t word_count(const char *const *words) {
    size_t count = 0;
    while (words && words[count]) count++;
    return count;
}

static const char **merge_environment(bnn_pool *pool, const char *const *added) {
    size_t inherited = word_count((const char *const *)environ), own = 0;
    const char **merged = bnn_pool_alloc(pool, inherited + word_count(added) + 1, sizeof *merged);
    assert_non_null(merged);
    for (; added && added[own]; own++) merged[own] = added[own];
    size_t count = own;
    for (size_t i = 0; i < inherited; i++) {
        size_t match = 0;
        while (match < own &&
               strncmp(added[match], environ[i], strcspn(environ[i], "=") + 1) != 0) {
            match++;
        }
        if (match == own) merged[count++] = environ[i];
    }
    return merged;
}

command_process command_start(scratch *folder, const char *const *words, const char *input,
                              const char *const *environment) {
    size_t number = folder->started++;
    command_process process = {
        .out_path = bnn_pool_format(&folder->pool, "%s/.out-%zu", folder->path, number),
        .err_path = bnn_pool_format(&folder->pool, "%s/.err-%zu", folder->path, number)};
    const int writing = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, input ? input : "/dev/null", O_RDONLY,
                                     0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, process.out_path, writing, 0600);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, process.err_path, writing, 0600);

    /* A suite that a shell started in the background would hand down an ignored SIGINT. */
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    int reason = posix_spawnp(&process.pid, words[0], &files, &attributes, (char *const *)words,
                              (char *const *)merge_environment(&folder->pool, environment));
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    if (reason) fail_msg("cannot run %s: %s", words[0], strerror(reason));
    return process;
}

command_result command_wait(scratch *folder, command_process process) {
    int status = 0;
    assert_true(waitpid(process.pid, &status, 0) == process.pid);
    command_result result = {.status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
                             .out = scratch_read(folder, process.out_path),
                             .err = scratch_read(folder, process.err_path)};
    unlink(process.out_path);
    unlink(process.err_path);
    /* A sanitizer exits with 1, as a refusal does, so a test could take one for the other. */
    if (strstr(result.err, "Sanitizer") || strstr(result.err, "runtime error:")) {
        fail_msg("%s", result.err);
    }
    return result;
}

command_result command_run(scratch *folder, const char *const *words) {
    return command_wait(folder, command_start(folder, words, NULL, NULL));
}

command_result command_expect(command_result result, int status) {
    if (result.status != status) {
        fail_msg("status %d where %d was expected:\n%s", result.status, status, result.err);
    }
    return result;
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (text && strstr(text, part)) return;
    print_error("\"%s\" is not in:\n%s\n", part, text ? text : "(nothing)");
    _fail(file, line);
}

json_t *parse_json(scratch *folder, const char *text) {
    json_error_t error;
    json_t *document = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (!document) fail_msg("not JSON (%s):\n%s", error.text, text);
    json_array_append_new(folder->documents, document);
    return document;
}

json_t *json_at(json_t *document, const char *path) {
    json_t *value = document;
    for (const char *key = path; value && *key; key += strspn(key, "/")) {
        size_t length = strcspn(key, "/");
        value = json_is_array(value) ? json_array_get(value, strtoul(key, NULL, 10))
                                     : json_object_getn(value, key, length);
        key += length;
    }
    if (!value) fail_msg("the JSON has no %s", path);
    return value;
}

double json_number_at(json_t *document, const char *path) {
    json_t *value = json_at(document, path);
    if (!json_is_number(value)) fail_msg("%s is not a number", path);
    return json_number_value(value);
}

typedef struct {
    bnn_pool *pool;
    const char **cells;
    size_t count, lines, columns;
    bool ragged;
} csv_reading;

static void add_cell(void *bytes, size_t size, void *context) {
    csv_reading *reading = context;
    reading->cells[reading->count++] =
        bnn_pool_format(reading->pool, "%.*s", (int)size, size ? (const char *)bytes : "");
}

static void end_row(int terminator, void *context) {
    (void)terminator;
    csv_reading *reading = context;
    if (reading->lines++ == 0) reading->columns = reading->count;
    reading->ragged |= reading->count != reading->lines * reading->columns;
}

csv_output parse_csv(scratch *folder, const char *text) {
    size_t size = strlen(text);
    csv_reading reading = {.pool = &folder->pool,
                           .cells = bnn_pool_alloc(&folder->pool, size + 1, sizeof(char *))};
    assert_non_null(reading.cells);
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
    bool parsed = csv_parse(&parser, text, size, add_cell, end_row, &reading) == size &&
                  csv_fini(&parser, add_cell, end_row, &reading) == 0;
    csv_free(&parser);
    if (!parsed || reading.ragged || reading.lines == 0) fail_msg("not a CSV table:\n%s", text);
    return (csv_output){reading.lines - 1, reading.columns, reading.cells};
}

const char *csv_text_at(csv_output table, size_t row, const char *column) {
    assert_true(row < table.rows);
    for (size_t c = 0; c < table.columns; c++) {
        if (strcmp(table.cells[c], column) == 0) return table.cells[(row + 1) * table.columns + c];
    }
    fail_msg("the table has no column %s", column);
    return "";
}

double csv_number_at(csv_output table, size_t row, const char *column) {
    const char *text = csv_text_at(table, row, column);
    if (strcmp(text, "NA") == 0) return NAN;
    char *end = NULL;
    double value = strtod(text, &end);
    if (end == text || *end) fail_msg("'%s' in column %s is not a number", text, column);
    return value;
}
