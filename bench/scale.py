#!/usr/bin/env python3
"""Measures how bnn behaves at and past its limits. Run it on an idle machine.

usage: bench/scale.py [limits] [million] [rows] [predict]

It uses build/bnn, or $BNN, and exits with 1 if a figure misses its target.
"""

import json
import math
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BNN = str(Path(os.environ.get("BNN", ROOT / "build/bnn")).resolve())
MLP = str(ROOT / "models/mlp.bnn")
CAP_BYTES, CAP_SECONDS = 10**9, 5
ONE_TRAJECTORY = "--method hmc --no-adapt --step-size 1e-7 --warmup 0 --init prior --draws 1"


@dataclass
class Run:
    status: int
    out: str
    err: str
    seconds: float
    megabytes: float  # peak resident memory


def run(*words: object, capped: bool = False) -> Run:
    """Runs bnn. Unless it is capped, it has to succeed."""
    caps = ["prlimit", f"--as={CAP_BYTES}", f"--cpu={CAP_SECONDS}"] if capped else []
    start = time.perf_counter()
    with open("out", "w") as out, open("err", "w") as err:
        child = subprocess.Popen([*caps, BNN, *map(str, words)], stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    child.returncode = os.waitstatus_to_exitcode(status)
    texts = [Path(name).read_text(errors="replace") for name in ("out", "err")]
    if child.returncode and not capped:
        sys.exit(f"bnn {words[0]} failed: {texts[1]}")
    return Run(child.returncode, texts[0], texts[1], seconds, usage.ru_maxrss * 1024 / 1e6)


def write(path: str, pieces: Iterable[str]) -> str:
    with open(path, "w") as file:
        file.writelines(pieces)
    return path


def write_table(path: str, rows: int, inputs: int) -> str:
    rng = random.Random(1)
    with open(path, "w") as file:
        print(*(f"x{i}" for i in range(inputs)), "y", sep=",", file=file)
        pattern = "%.5f," * inputs + "%.5f\n"
        for _ in range(rows):
            x = [4 * rng.random() - 2 for _ in range(inputs)]
            file.write(pattern % (*x, math.sin(x[0]) + x[1] * x[2] + rng.gauss(0, 0.3)))
    return path


def report(met: bool, figure: str) -> bool:
    print("ok    " if met else "MISSED", figure, flush=True)
    return met


def limits() -> bool:
    """Each limit, passed, gives a refusal that names it, within 1 GB of address space and 5 s."""
    small = write_table("small.csv", 20, 3)
    by_level = write(
        "g.bnn",
        [
            "input g = category(g)\noutput y\nparam e[len(g)] ~ normal(0, 1)\n",
            "y ~ normal(dot(g, e), 1)\n",
        ],
    )
    head, tail = "input x = x0\noutput y\n", "\ny ~ normal(x, 1)\n"
    models = {
        "model text": ("1 MiB", [head, "# padding\n" * 200_000, tail]),
        "nesting": ("256", [head, "let m = ", "(" * 50_000, "x", ")" * 50_000, tail]),
        "a chain of sums": ("256", [head, "let m = x", " + x" * 100_000, tail]),
        "stack depth": ("256", [head, "layer h = dense(x, 2, tanh, depth = 1000000)", tail]),
        "parameters": ("10 million", [head, "layer h = dense(x, 50000, tanh, depth = 3)", tail]),
    }
    cases: dict[str, tuple[str, list[str]]] = {
        name: (limit, ["fit", write(f"{i}.bnn", text), small])
        for i, (name, (limit, text)) in enumerate(models.items())
    }
    levels = write("levels.csv", (f"g{i},1\n" if i else "g,y\n" for i in range(1_000_000)))
    columns = write("columns.csv", (f",x{i}" if i else "y" for i in range(1_000_000)))
    cell = write("cell.csv", ("a" * 2**20 if i else "y,g\n1," for i in range(100)))
    sizes = ",".join(map(str, range(1, 41)))
    cases |= {
        "levels": ("100,000", ["fit", by_level, levels]),
        "columns": ("100,000", ["fit", MLP, columns]),
        "a cell": ("1 MiB", ["fit", by_level, cell]),
        "draws": ("disk", ["fit", MLP, small, "--draws", "100000000", "--chains", "1000"]),
        "variants": (
            "at most 1000",
            ["compare", MLP, small, "--set", f"width={sizes}", "--set", f"depth={sizes}"],
        ),
    }
    met = True
    for name, (limit, words) in cases.items():
        done = run(*words, "-o", "refused", capped=True)
        refused = done.status in (1, 2) and limit in done.err and done.seconds < CAP_SECONDS
        detail = "" if refused else f"; status {done.status}, {done.err[:200]!r}"
        met &= report(refused, f"{name}: {done.seconds:.2f} s, {done.megabytes:.0f} MB{detail}")
    return met


def fit(data: str, options: str) -> Run:
    return run("fit", MLP, data, "-o", "fit", "--force", "--json", *shlex.split(options))


def million() -> bool:
    """A million rows of 20 columns load and fit in three times their size as doubles. The chains
    are short and start from the prior, as their length adds only the draws."""
    data = write_table("million.csv", 1_000_000, 19)
    doubles = 1_000_000 * 20 * 8 / 1e6
    done = fit(data, "--method hmc --init prior --chains 2 --warmup 5 --draws 5 --steps 2")
    outside = done.seconds - json.loads(done.out)["seconds"]
    return report(
        done.megabytes <= 3 * doubles,
        f"a million rows: {done.megabytes:.0f} MB, {done.megabytes / doubles:.2f} times the "
        f"doubles (at most 3); {outside:.1f} s to read, compile, save and summarise",
    )


def gradient_seconds(commands: list[list[str]], steps: int) -> list[float]:
    """A long trajectory's time less one step's, each the best of five, with the commands taking
    turns. The fit of command N is left in fit-N."""

    def seconds(index: int, length: int) -> float:
        options = f"{ONE_TRAJECTORY} --chains 1 --steps {length} -o fit-{index} --force --json"
        done = subprocess.run(commands[index] + options.split(), check=True, capture_output=True)
        result = json.loads(done.stdout)
        if result["gradients"] < length:
            sys.exit("a trajectory ended early, so its time means nothing")
        return float(result["seconds"])

    indices = range(len(commands))
    cases = [(index, length) for index in indices for length in (1, 1 + steps)]
    rounds = [{case: seconds(*case) for case in cases} for _ in range(5)]
    best = {case: min(times[case] for times in rounds) for case in cases}
    return [(best[index, 1 + steps] - best[index, 1]) / steps for index in indices]


def rows() -> bool:
    """Ten times the rows costs at most 11 times the time per gradient."""
    tables = [write_table(f"{count}.csv", count, 8) for count in (20_000, 200_000)]
    few, many = gradient_seconds([[BNN, "fit", MLP, data, "--threads", "1"] for data in tables], 60)
    return report(
        many / few <= 11,
        f"a gradient: {few * 1e3:.2f} ms at 20,000 rows and {many * 1e3:.2f} ms at 200,000, "
        f"{many / few:.1f} times as long (at most 11)",
    )


def predict() -> bool:
    """100,000 rows against 4,000 draws of the default network stay under 200 MB."""
    fit(write_table("train.csv", 200, 8), "--method nuts --warmup 100 --draws 1000 --max-depth 4")
    done = run("predict", "fit", write_table("new.csv", 100_000, 8), "-o", "predictions.csv")
    with open("predictions.csv") as file:
        count = sum(1 for _ in file) - 1
    return report(
        count == 100_000 and done.megabytes < 200,
        f"predict: {count} rows in {done.seconds:.1f} s and {done.megabytes:.0f} MB (under 200)",
    )


def run_parts(functions: list[Callable[[], bool]], usage: str) -> int:
    """Runs the parts that the command line names, or all of them, in a temporary folder."""
    parts = {function.__name__: function for function in functions}
    names = sys.argv[1:] or list(parts)
    if not set(names) <= set(parts):
        print(usage, file=sys.stderr)
        return 2
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        results = [parts[name]() for name in names]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(run_parts([limits, million, rows, predict], __doc__))
