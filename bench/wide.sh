#!/bin/sh
# Our kernels against OpenBLAS on wide layers, in double and then in single precision.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
program=$(mktemp)
trap 'rm -f "$program"' EXIT
for precision in -UBNN_USE_SINGLE -DBNN_USE_SINGLE; do
    ${CC:-cc} -O2 -march=native -ffp-contract=fast "$precision" -I"$root/runtime" \
        -D_GNU_SOURCE "$root/bench/wide.c" "$root/runtime/core/parallel.c" \
        -o "$program" -lopenblas -lm
    "$program"
    echo
done
