#!/bin/sh
# Table 3 of Karimi and Hosseini (2026): diabetes progression from a 10-3-1 network.
root=$(cd "$(dirname "$0")/../.." && pwd)
. "$root/examples/study.sh"
data=$root/examples/diabetes

# row METHOD PAPER'S-RMSE PAPER'S-MAE PAPER'S-SECONDS
row() {
    fit "$data/network.bnn" "$data/train.csv" --method "$1"
    printf '%-7s %7.2f %6s %7.2f %6s %10.3f %9.3f %6s\n' "$1" \
        "$(scored "$data/test.csv" rmse)" "$2" "$(scored "$data/test.csv" mae)" "$3" \
        "$(scored "$data/test.csv" coverage)" "$(fitted seconds)" "$4"
}

printf '%-7s %7s %6s %7s %6s %10s %9s %6s\n' method RMSE paper MAE paper coverage seconds paper
row hmc 52.39 41.61 8.4
row vi 53.01 42.56 2.1
row nuts - - -
row laplace - - -
