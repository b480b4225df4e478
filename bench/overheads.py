#!/usr/bin/env python3
"""Measures what surrounds the gradient. Run it on an idle machine with two cores or more.

usage: bench/overheads.py [threads] [groups] [standalone]

It uses build/bnn, or $BNN, and exits with 1 if a figure misses its target.
"""

import random
import sys
from pathlib import Path

from scale import BNN, MLP, ROOT, gradient_seconds, report, run, run_parts, write, write_table


def threads() -> bool:
    """One chain on 100,000 rows gives the same draws 1.7 times as fast on two threads."""
    fit = [BNN, "fit", MLP, write_table("rows.csv", 100_000, 8), "--threads"]
    one, two = gradient_seconds([[*fit, "1"], [*fit, "2"]], 60)
    same = len({next(Path(f"fit-{i}").glob("*/chain-1.draws")).read_bytes() for i in (0, 1)}) == 1
    return report(
        one / two >= 1.7 and same,
        f"two threads: {one / two:.2f} times as fast as one (at least 1.7), "
        f"with {'the same' if same else 'other'} draws",
    )


def groups() -> bool:
    """A row costs about the same with 10,000 groups as with ten."""
    rng = random.Random(1)
    commands = []
    for count in (10, 10_000):
        rows = (
            f"g{i % count},{rng.gauss(0, 1):.4f},{rng.gauss(0, 1):.4f}\n" for i in range(100_000)
        )
        data = write(f"{count}.csv", ["group,x,y\n", *rows])
        commands.append([BNN, "fit", str(ROOT / "models/groups.bnn"), data, "--threads", "1"])
    few, many = gradient_seconds(commands, 100)
    return report(
        many / few <= 1.5,
        f"a gradient of 100,000 rows: {few * 1e3:.2f} ms with ten groups and "
        f"{many * 1e3:.2f} ms with 10,000 (at most 1.5 times as long)",
    )


def standalone() -> bool:
    """A standalone executable's gradient is as fast as that of `bnn fit`, within a tenth."""
    data = write_table("rows.csv", 1000, 8)
    built = run("build", MLP, "--data", data, "-o", "model")
    commands = [
        [BNN, "fit", MLP, data, "--threads", "1"],
        ["./model", "fit", data, "--threads", "1"],
    ]
    loaded, linked = gradient_seconds(commands, 3000)
    return report(
        linked / loaded <= 1.1,
        f"standalone: {Path('model').stat().st_size / 1e6:.1f} MB, built in {built.seconds:.1f} s; "
        f"{linked * 1e6:.0f} us a gradient against {loaded * 1e6:.0f} us",
    )


if __name__ == "__main__":
    sys.exit(run_parts([threads, groups, standalone], __doc__))
