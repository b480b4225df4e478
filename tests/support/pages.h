/* Small fits of each kind, and their reports. Failures fail the test. */
#ifndef TESTS_SUPPORT_PAGES_H
#define TESTS_SUPPORT_PAGES_H

#include "support/command.h"

/* Writes NAME.html from the folder NAME, checks what holds for every page, and returns it. */
const char *page_of(scratch *folder, const char *name);

/* Each fits rows that it makes up, in the folder "fit", and returns page_of it. */

/* y = 1 + 2 x and noise of sd 0.5. */
const char *page_of_line(scratch *folder, const char *method, size_t rows);
/* price = 5 + 3 size - 0.02 age + 4 (town is south), with markup for names. */
const char *page_of_prices(scratch *folder);
/* 30 rows of each of three classes, far apart along x, but for two b's that lie among the c's. */
const char *page_of_classes(scratch *folder);
/* Three noise levels for the line, of which s=0.5 is the true one. */
const char *page_of_sweep(scratch *folder);

#define MARKUP_NAME "</script><img src=x>&amp;"

#endif
