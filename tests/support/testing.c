#include "support/testing.h"

#include <math.h>

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line) {
    if (actual == expected || fabs(actual - expected) <= tolerance) return;
    print_error("%s is %.17g, not within %.3g of %.17g\n", what, actual, tolerance, expected);
    _fail(file, line);
}
