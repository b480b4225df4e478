#!/bin/sh
# Table 1 of Karimi and Hosseini (2026): a sine formula by HMC, NUTS and VI.
root=$(cd "$(dirname "$0")/../.." && pwd)
. "$root/examples/study.sh"
data=$root/examples/sine

# row METHOD PAPER'S-COVERAGE PAPER'S-WIDTH PAPER'S-SECONDS OPTION...
row() {
    method=$1 coverage=$2 width=$3 seconds=$4
    shift 4
    fit "$root/models/sine.bnn" "$data/train.csv" --method "$method" "$@"
    printf '%-6s %9.5f %7s %10.3f %6s %7.3f %6s %9.3f %6s\n' "$method" \
        "$(scored "$data/truth.csv" mse)" 0.0001 "$(scored "$data/test.csv" coverage)" "$coverage" \
        "$(scored "$data/test.csv" width)" "$width" "$(fitted seconds)" "$seconds"
}

printf '%-6s %9s %7s %10s %6s %7s %6s %9s %6s\n' \
    method MSE paper coverage paper width paper seconds paper
row hmc 0.95 0.396 50 --chains 1 --warmup 500 --draws 3000
row nuts 0.95 0.398 61 --chains 1 --warmup 500 --draws 3000
row vi 0.96 0.396 18 --iterations 3000
