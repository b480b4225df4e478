#!/usr/bin/env python3
"""Mean test RMSE and log density of models/mlp.bnn, with no flags, over the standard UCI splits.

FOLDER holds NAME.csv, whose response is the column y, and NAME_test_rows.txt, with one line of
zero-based test rows for each split (Hernandez-Lobato and Adams 2015).
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

BNN = os.environ.get("BNN", str(Path(__file__).resolve().parent.parent / "build/bnn"))
NAMES = ["yacht", "energy", "concrete", "wine-red", "kin8nm", "power"]


def bnn(*words: str | Path) -> str:
    return subprocess.run([BNN, *words], check=True, capture_output=True, text=True).stdout


def run_split(lines: list[str], held_out: set[int], work: Path) -> tuple[float, float, float]:
    header, *rows = lines
    for name, is_test in (("train.csv", False), ("test.csv", True)):
        kept = [row for i, row in enumerate(rows) if (i in held_out) == is_test]
        (work / name).write_text("\n".join([header, *kept, ""]))
    start = time.perf_counter()
    bnn("fit", "mlp", work / "train.csv", "-o", work / "fit", "--force")
    seconds = time.perf_counter() - start
    scores = json.loads(bnn("score", work / "fit", work / "test.csv", "--json"))["outputs"]["y"]
    return scores["rmse"], scores["log_density"], seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--splits", type=int, default=20)
    options = parser.parse_args()
    print("| data | RMSE | log density | seconds a split |\n|---|---|---|---|")
    for name in options.names:
        lines = (options.folder / f"{name}.csv").read_text().splitlines()
        splits = (options.folder / f"{name}_test_rows.txt").read_text().splitlines()
        with tempfile.TemporaryDirectory() as work:
            results = [
                run_split(lines, set(map(int, split.split())), Path(work))
                for split in splits[: options.splits]
            ]
        rmse, density, seconds = (statistics.mean(column) for column in zip(*results, strict=True))
        print(f"| {name} | {rmse:.4g} | {density:.3f} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
