#include "support/pages.h"

#include "core/random.h"

#include <stdio.h>
#include <string.h>

enum { LARGEST_PAGE = 2000000, DEEPEST = 16 };

/* Every element but <meta> is closed, in order. */
static void check_nesting(const char *page) {
    const char *open[DEEPEST] = {0};
    size_t depth = 0;
    for (const char *tag = strchr(page + 1, '<'); tag; tag = strchr(tag + 1, '<')) {
        const char *end = strchr(tag, '>');
        assert_non_null(end);
        if (tag[1] == '/') {
            assert_true(depth > 0);
            const char *name = open[--depth];
            assert_int_equal(strcspn(name, " >"), end - tag - 2);
            assert_memory_equal(name, tag + 2, strcspn(name, " >"));
        } else if (end[-1] != '/' && strncmp(tag, "<meta", strlen("<meta")) != 0) {
            assert_true(depth < DEEPEST);
            open[depth++] = tag + 1;
        }
    }
    assert_int_equal(depth, 0);
}

const char *page_of(scratch *folder, const char *name) {
    const char *path = bnn_pool_format(&folder->pool, "%s.html", name);
    assert_string_equal(run_bnn_ok(folder, "report", name, "-o", path).out, "");
    const char *page = scratch_read(folder, path);
    assert_in_range(strlen(page), 1, LARGEST_PAGE);
    check_nesting(page);
    const char *const absent[] = {
        "<script", "<link", "<img", "href=", "url(", "nan%", "inf%", "nan<"};
    for (size_t i = 0; i < BNN_COUNT(absent); i++) {
        if (strstr(page, absent[i])) fail_msg("%s has %s", path, absent[i]);
    }
    return page;
}

static FILE *start_rows(const char *header) {
    FILE *file = fopen("rows.csv", "w");
    assert_non_null(file);
    fprintf(file, "%s\n", header);
    return file;
}

static void write_line(size_t rows) {
    bnn_random random = bnn_random_stream(1, 0, BNN_STREAM_CHECK);
    FILE *file = start_rows("dose (mg),y");
    for (size_t r = 0; r < rows; r++) {
        double x = bnn_random_normal(&random);
        fprintf(file, "%.4f,%.4f\n", x, 1 + 2 * x + 0.5 * bnn_random_normal(&random));
    }
    assert_int_equal(fclose(file), 0);
    scratch_write("line.bnn", "const s = 0.5\ninput x\noutput y\nparam a ~ normal(0, 10)\n"
                              "param b ~ normal(0, 10)\ny ~ normal(a + b * x, s)\n");
}

const char *page_of_line(scratch *folder, const char *method, size_t rows) {
    write_line(rows);
    run_bnn_ok(folder, "fit", "line.bnn", "rows.csv", "-o", "fit", "--force", "--column",
               "x=dose (mg)", "--method", method);
    return page_of(folder, "fit");
}

const char *page_of_sweep(scratch *folder) {
    write_line(100);
    run_bnn_ok(folder, "compare", "line.bnn", "rows.csv", "-o", "fit", "--force", "--column",
               "x=dose (mg)", "--set", "s=0.1,0.5,4");
    return page_of(folder, "fit");
}

const char *page_of_prices(scratch *folder) {
    bnn_random random = bnn_random_stream(2, 0, BNN_STREAM_CHECK);
    FILE *file = start_rows("size," MARKUP_NAME ",town,y");
    for (int r = 0; r < 200; r++) {
        double size = 10 + bnn_random_normal(&random), age = 200 * bnn_random_uniform(&random);
        double price = 5 + 3 * size - 0.02 * age + 4 * (r % 2) + 1e-4 * bnn_random_normal(&random);
        fprintf(file, "%.8f,%.8f,%s,%.8f\n", size, age, r % 2 ? "south" : MARKUP_NAME, price);
    }
    assert_int_equal(fclose(file), 0);
    scratch_write("prices.bnn", "# </pre>" MARKUP_NAME "\ninput x = standardize(*)\n"
                                "output y = standardize(y)\nlayer f = dense(x, 1)\n"
                                "y ~ normal(f, 0.1)\n");
    run_bnn_ok(folder, "fit", "prices.bnn", "rows.csv", "-o", "fit", "--force", "--method", "mle");
    return page_of(folder, "fit");
}

const char *page_of_classes(scratch *folder) {
    FILE *file = start_rows("x,y");
    for (int r = 0; r < 90; r++) {
        int place = r == 1 || r == 4 ? 2 : r % 3;
        fprintf(file, "%g,%c\n", 3 * place - 3 + r / 200.0, 'a' + r % 3);
    }
    assert_int_equal(fclose(file), 0);
    scratch_write("classes.bnn", "input x\noutput y = category(y)\n"
                                 "layer f = dense(x, 3) { weight ~ normal(0, 3) }\n"
                                 "y ~ categorical(logit = f)\n");
    run_bnn_ok(folder, "fit", "classes.bnn", "rows.csv", "-o", "fit", "--force", "--method",
               "laplace");
    return page_of(folder, "fit");
}
