#!/bin/sh
# The long run of simulation-based calibration: bench/calibration.sh [SIMULATIONS] [BUILD]
# It prints the smallest p value for NUTS, HMC, HMC with Gibbs steps, and last for NUTS with one
# Jacobian dropped on purpose, which must be rejected.
set -eu
build=${2:-"$(dirname "$0")/../build"}
cmake --build "$build" --target test_runtime_infer_calibration
BNN_CALIBRATION_RUNS=${1:-5000} exec "$build/tests/test_runtime_infer_calibration"
