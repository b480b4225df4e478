#!/bin/sh
# Installs what is missing, builds bnn, and fits, predicts and scores the diabetes example.
set -eu
cd "$(dirname "$0")/.."
scripts/setup.sh

set -x
build/bnn fit models/mlp.bnn examples/diabetes/train.csv --column y=progression --set width=3 \
    -o build/diabetes --force
build/bnn predict build/diabetes examples/diabetes/test.csv | sed -n 1,4p
build/bnn score build/diabetes examples/diabetes/test.csv
