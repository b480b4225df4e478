#!/bin/sh
# Table 1 of Yang, Nie, Xia and Jiang: Hwang's five functions by HMC with Gibbs steps.
root=$(cd "$(dirname "$0")/../.." && pwd)
. "$root/examples/study.sh"
data=$root/examples/hwang

# row FUNCTION PAPER'S-FVU FBM'S-FVU
row() {
    fit "$root/models/neal.bnn" "$data/train.csv" --column "y=$1" --method hmc --hyper gibbs
    fvu=$(scored "$data/truth.csv" fvu)
    echo "$fvu" >>all
    printf '%-15s %8.5f %8s %8s %8.1f\n' "$1" "$fvu" "$2" "$3" "$(fitted seconds)"
}

printf '%-15s %8s %8s %8s %8s\n' function FVU paper FBM seconds
row sif 0.00196 0.00262
row rad 0.00906 0.00831
row harm 0.0131 0.0162
row cadd 0.0171 0.00702
row cif 0.0256 0.0204
printf '%-15s %8.5f %8s %8s\n' 'geometric mean' "$(jq -s 'map(log) | add / length | exp' all)" \
    0.0100 0.0087
