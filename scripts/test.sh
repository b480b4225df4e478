#!/bin/sh
# Installs what is missing, builds bnn, runs the diabetes example, and runs every test.
# Arguments go to CMake.
set -eu
cd "$(dirname "$0")/.."
scripts/setup.sh --tests "$@"

examples/diabetes/run.sh
ctest --test-dir build --parallel "$(nproc)" --output-on-failure
tests/fuzz/run
tests/install/run
tests/interop/run
