/* Reports as headless Chromium lays them out, on a phone and on a desktop. It needs `chromium` on
 * PATH, and opens only local files. */
#include "core/files.h"
#include "support/pages.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* A report forbids scripts, so this page loads each one in a frame and inspects it from outside. */
static const char *const INSPECTOR =
    "<!DOCTYPE html><meta charset=utf-8><pre id=out></pre><script>\n"
    "function faults(page, width) {\n"
    "  const all = s => [...page.querySelectorAll(s)], box = e => e.getBoundingClientRect();\n"
    "  const found = [], check = (good, what) => good || found.push(what);\n"
    "  check(page.documentElement.scrollWidth <= width, 'scrolls sideways');\n"
    "  check(all('script,img').length == 0, 'a name became markup');\n"
    "  check(page.defaultView.performance.getEntriesByType('resource').length == 0, 'loads');\n"
    "  check(box(all('.verdict')[0]).top < 200, 'the verdict is not first');\n"
    "  check(all('.frame').length >= 3, 'too few plots');\n"
    "  for (const frame of all('.frame')) {\n"
    "    check(box(frame).width > 200 && box(frame).height > 100, 'a plot is too small');\n"
    "    const paths = [...frame.querySelectorAll('path:not(.guide)')];\n"
    "    check(paths.some(p => p.getTotalLength() > 0), 'a plot is empty');\n"
    "  }\n"
    "  for (const text of all('svg text')) {\n"
    "    const a = box(text), card = box(text.closest('figure'));\n"
    "    check(a.height >= 11, 'a label is too small');\n"
    "    check(a.left >= card.left && a.right <= card.right, 'a label leaves its card');\n"
    "    for (const b of [...text.parentNode.querySelectorAll('text')].filter(t => t != "
    "text).map(box))\n"
    "      check(b.left >= a.right || b.right <= a.left || b.top >= a.bottom || b.bottom <= "
    "a.top,\n"
    "            'labels overlap: ' + text.textContent);\n"
    "  }\n"
    "  for (const frame of all('.frame')) {\n"
    "    const [side, foot] = ['end', 'middle'].map(a => "
    "frame.querySelector(`[text-anchor=${a}]`));\n"
    "    side.setAttribute('y', '100%');\n"
    "    check(box(side).bottom <= box(foot).top, 'labels can meet in the corner');\n"
    "  }\n"
    "  return [...new Set(found)].join(', ') || 'sound';\n"
    "}\n"
    "for (const name of ['line', 'prices', 'classes', 'sweep']) for (const width of [360, 1100]) "
    "{\n"
    "  const frame = document.createElement('iframe');\n"
    "  frame.width = width;\n"
    "  frame.src = name + '.html';\n"
    "  frame.onload = () => out.append(`${name} ${width}: ${faults(frame.contentDocument, "
    "width)}\\n`);\n"
    "  document.body.append(frame);\n"
    "}\n"
    "</script>\n";

static const char *inspect(scratch *folder) {
    bnn_pool *pool = &folder->pool;
    const char *page = bnn_pool_format(pool, "file://%s/%s", folder->path,
                                       scratch_write("inspector.html", INSPECTOR));
    const char *profile = bnn_pool_format(pool, "--user-data-dir=%s/profile", folder->path);
    /* Chromium does not start as root with its sandbox. For anyone else the list ends sooner. */
    const char *as_root = geteuid() == 0 ? "--no-sandbox" : NULL;
    const char *const *words =
        WORDS("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
              "--disable-background-networking", "--disable-component-update", "--disable-sync",
              "--allow-file-access-from-files", "--hide-scrollbars", profile, "--dump-dom", page,
              as_root);
    return command_expect(command_run(folder, words), 0).out;
}

static void every_kind_of_page_is_laid_out_soundly(void **state) {
    scratch *folder = *state;
    scratch_write("line.html", page_of_line(folder, "nuts", 100));
    scratch_write("prices.html", page_of_prices(folder));
    scratch_write("classes.html", page_of_classes(folder));
    assert_true(bnn_remove_tree("fit"));
    scratch_write("sweep.html", page_of_sweep(folder));
    char *found = bnn_pool_format(&folder->pool, "%s", inspect(folder));
    char *end = strstr(found, "</pre>");
    assert_non_null(end);
    *end = '\0';
    const char *const names[] = {"line", "prices", "classes", "sweep"};
    for (size_t n = 0; n < BNN_COUNT(names); n++) {
        assert_contains(found, bnn_pool_format(&folder->pool, "%s 360: sound", names[n]));
        assert_contains(found, bnn_pool_format(&folder->pool, "%s 1100: sound", names[n]));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(every_kind_of_page_is_laid_out_soundly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
