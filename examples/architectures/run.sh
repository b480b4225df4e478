#!/bin/sh
# Ranks architectures on some of Hwang's functions, and checks the choice against the truth.
root=$(cd "$(dirname "$0")/../.." && pwd)
. "$root/examples/study.sh"
data=$root/examples/hwang

# error FIT: the fraction of the true function's variance that it leaves unexplained.
error() {
    "$bnn" score "$1" "$data/truth.csv" --json 2>/dev/null | jq -e .outputs.y.fvu
}

[ $# -gt 0 ] || set -- harm
for function in "$@"; do
    echo "== $function"
    "$bnn" compare "$root/examples/architectures/network.bnn" "$data/train.csv" -o "$function" \
        --column "y=$function" --set width=3,12 --set depth=0,1,2 --method mclmc --folds 5
    printf '\n%-18s %s\n' variant 'FVU on the true function'
    jq -r '.ranking[] | "\(.fit) \(.label)"' "$function/sweep.json" | while read -r fit label; do
        printf '%-18s %.4f\n' "$label" "$(error "$function/$fit")"
    done
    printf '%-18s %.4f\n' stacked "$(error "$function")"
done
