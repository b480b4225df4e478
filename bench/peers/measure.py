"""Measures bnn against NumPyro and CmdStan, and prints Markdown tables."""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from plot import Curve, plot
from scipy import special, stats

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BNN = Path(os.environ.get("BNN", ROOT / "build/bnn")).resolve()
SHAPES = {"10-3-1": 353, "2-10-1": 225, "1-20-20-2": 200, "8-50-1": 1000, "16-128-128-1": 10000}
PEERS = {"NumPyro": HERE / "with_numpyro.py", "CmdStan": HERE / "with_stan.py"}
PARTS = ["gradients", "first-draws", "effective-draws", "races"]
NEAR = 0.05  # a run has arrived when it is within this many nats a row of a long one
MOST_ROWS_FOR_STAN = 1000  # its timing of the widest network does not end within five minutes
ONE_CORE = ["taskset", "-c", "0", "env", "XLA_FLAGS=--xla_cpu_multi_thread_eigen=false"]


@dataclass
class Run:
    out: str
    seconds: float
    megabytes: float  # of the largest process


def run(*words: object, limit: float = 3600) -> Run:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        child = subprocess.Popen([str(w) for w in words], stdout=out, stderr=err, process_group=0)
        timer = threading.Timer(limit, os.killpg, [child.pid, signal.SIGKILL])
        timer.start()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        timer.cancel()
        if seconds >= limit:
            raise TimeoutError
        out.seek(0)
        err.seek(0)
        if status:
            raise RuntimeError(f"{words} failed:\n{err.read()}")
        return Run(out.read(), seconds, usage.ru_maxrss / 1024)


def peer(name: str, *words: object, limit: float = 3600) -> Run:
    return run(sys.executable, PEERS[name], *words, limit=limit)


def row(*cells: object) -> None:
    print("|", " | ".join(str(cell) for cell in cells), "|", flush=True)


def table(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")


def save_csv(path: str, rows: Any) -> None:
    header = ",".join([f"x{i}" for i in range(rows.shape[1] - 1)] + ["y"])
    np.savetxt(path, rows, delimiter=",", header=header, comments="", fmt="%.10g")


class Split:
    """Training and test rows with the response last, saved in the forms that each tool reads."""

    def __init__(self, train: Any, test: Any) -> None:
        save_csv("train.csv", train)
        save_csv("test.csv", test)
        centre, self.scale = train.mean(0), train.std(0, ddof=1)
        self.train, self.test = (train - centre) / self.scale, (test - centre) / self.scale
        np.savez("train.npz", x=self.train[:, :-1], y=self.train[:, -1])


def load_split(name: str, uci: Path | None) -> Split:
    if name == "diabetes" or uci is None:
        files = (ROOT / f"examples/diabetes/{part}.csv" for part in ("train", "test"))
        return Split(*(np.loadtxt(file, delimiter=",", skiprows=1) for file in files))
    rows = np.loadtxt(uci / f"{name}.csv", delimiter=",", skiprows=1)
    held_out = np.loadtxt(uci / f"{name}_test_rows.txt", dtype=int)[0]
    return Split(np.delete(rows, held_out, axis=0), rows[held_out])


def peer_predictions(rows: Any) -> tuple[Any, Any]:
    """The mean for each draw and row, and each draw's sd, from the latest peer's draws."""
    draws, x = dict(np.load("draws.npz")), rows[:, :-1]
    scales, width = draws["scales"], draws["first"].shape[2]
    sums = x @ draws["first"] * (scales[:, 0, None, None] / x.shape[1] ** 0.5)
    hidden = np.tanh(sums + (draws["first_bias"] * scales[:, 1, None])[:, None, :])
    last = draws["last"].reshape(-1, width) * (scales[:, 2, None] / width**0.5)
    return np.einsum("drh,dh->dr", hidden, last) + draws["last_bias"].reshape(-1, 1), scales[:, 3:]


def peer_density(split: Split) -> float:
    each = stats.norm.logpdf(split.test[:, -1], *peer_predictions(split.test))
    return float(np.mean(special.logsumexp(each, 0) - np.log(len(each) * split.scale[-1])))


def fit(*options: object, cold: bool = False) -> Run:
    if cold:
        shutil.rmtree(os.environ["BNN_CACHE_DIR"], ignore_errors=True)
    return run(BNN, "fit", "mlp", "train.csv", "-o", "fit", "--force", "--json", *options)


def density() -> float:
    scores = json.loads(run(BNN, "score", "fit", "test.csv", "--json").out)
    return float(scores["outputs"]["y"]["log_density"])


def our_gradient(sizes: list[int], precision: str, steps: int, compiler: str = "cc") -> float:
    """Microseconds inside fixed-length HMC: a long run less a short one."""
    prior = "{ weight ~ normal(0, 0.2); bias ~ normal(0, 0.2) }"
    Path("fixed.bnn").write_text(
        f"input x = [*]\noutput y\nlayer h = dense(x, {sizes[1]}, tanh, {len(sizes) - 2}) {prior}\n"
        f"layer f = dense(h, {sizes[-1]}) {prior}\n"
        f"y ~ normal({'f[1], exp(f[2])' if sizes[-1] == 2 else 'f, 0.5'})\n"
    )
    command = [*ONE_CORE, f"CC={compiler}", str(BNN), "fit", "fixed.bnn", "train.csv"]
    command += ["--precision", precision]
    command += "-o fit --force --method hmc --no-adapt --step-size 1e-7 --chains 1".split()
    command += "--warmup 0 --draws 4 --init prior --steps".split()
    short, long = (min(run(*command, n).seconds for _ in range(5)) for n in (1, 1 + steps))
    return 1e6 * (long - short) / (4 * steps)


def gradients() -> None:
    flags = ["-O2", "-march=native", f"-I{ROOT}/runtime", "-ffp-contract=fast"]
    run("cc", *flags, HERE / "peak.c", "-o", "peak", "-lm")
    peak = float(run("./peak").out)
    print(f"\nMicroseconds a gradient. The core's peak is {peak} GFLOP/s in double.")
    has_avx512 = "avx512f" in Path("/proc/cpuinfo").read_text()
    table("network, rows", "precision", "bnn", *PEERS, "times NumPyro", "of peak", "bnn on AVX2")
    random = np.random.default_rng(0)
    for shape, count in SHAPES.items():
        sizes = [int(size) for size in shape.split("-")]
        x = random.normal(size=(count, sizes[0]))
        rows = np.column_stack([x, np.sin(x.sum(1)) + 0.5 * random.normal(size=count)])
        Split(rows, rows[:1])
        products = [a * b for a, b in pairwise(sizes)]
        flops = count * (6 * sum(products) - 2 * products[0])  # of the matrix products alone
        for precision in ("double", "single"):
            steps = max(3, int(6e8 / flops))
            ours = our_gradient(sizes, precision, steps)
            theirs = {
                name: run(
                    *ONE_CORE, sys.executable, script, "gradient", "train.npz", shape, precision
                )
                for name, script in PEERS.items()
                if name == "NumPyro" or (precision == "double" and count <= MOST_ROWS_FOR_STAN)
            }
            times = [float(done.out) for done in theirs.values()]
            share = flops / ours / 1e3 / peak / (2 if precision == "single" else 1)
            shown = [f"{t:,.1f}" for t in (ours, *times)] + [""] * (len(PEERS) - len(times))
            shown += [f"{times[0] / ours:.1f}", f"{share:.0%}", ""]
            if has_avx512:
                shown[-1] = f"{our_gradient(sizes, precision, steps, 'cc -mno-avx512f'):,.1f}"
            row(f"{shape}, {count:,}", precision, *shown)


def first_draws(compilations: dict[str, Run]) -> dict[str, float]:
    """Also gives what a peer's run costs before it samples."""
    load_split("diabetes", None)
    brief = ["--set", "width=3", "--method", "nuts", "--chains", 2, "--warmup", 10, "--draws", 10]
    runs = {"bnn": fit(*brief, cold=True), "bnn, already compiled": fit(*brief)}
    runs |= {name: peer(name, "fit", "train.npz", 3, 10, "draws.npz") for name in PEERS}
    overheads = {name: runs[name].seconds for name in PEERS}
    for name, compilation in compilations.items():
        runs[name].seconds += compilation.seconds
        runs[name].megabytes = compilation.megabytes
    table("from an edited model to first draws", "seconds", "peak MB")
    for name, done in runs.items():
        row(name, f"{done.seconds:.2f}", f"{done.megabytes:.0f}")
    return overheads


def effective_draws(overheads: dict[str, float]) -> None:
    from numpyro.diagnostics import effective_sample_size

    split, length = load_split("diabetes", None), 1000
    table("diabetes, 10-3-1, two chains", "seconds", "lowest bulk ESS of a prediction", "a second")
    for method in ("nuts", "mclmc"):
        lengths = ["--chains", 2, "--warmup", length, "--draws", length]
        done = fit("--set", "width=3", "--method", method, *lengths)
        ess = json.loads(done.out)["predictions"]["ess_bulk_min"]
        row(f"bnn {method}", f"{done.seconds:.1f}", f"{ess:.0f}", f"{ess / done.seconds:.0f}")
    for name in PEERS:
        seconds = peer(name, "fit", "train.npz", 3, length, "draws.npz").seconds - overheads[name]
        ranks = stats.rankdata(peer_predictions(split.train)[0], axis=0)
        scores = special.ndtri((ranks - 0.375) / (len(ranks) + 0.25))
        ess = effective_sample_size(scores.reshape(4, length // 2, -1)).min()
        row(f"{name} NUTS", f"{seconds:.1f}", f"{ess:.0f}", f"{ess / seconds:.0f}")


def race(tool: str, split: Split, target: float, limit: float, head_start: float) -> Curve:
    """Cold runs of two chains, each three times as long as the last, until one arrives."""
    curve: Curve = []
    for length in (10, 30, 90, 270, 810):
        try:
            if tool == "bnn":
                # Single precision costs a second compilation, which a short run does not repay.
                options = ["--precision", "single" if length > 50 else "double", "--chains", 2]
                done = fit(*options, "--warmup", length, "--draws", length, cold=True)
                curve.append((done.seconds, density()))
            else:
                done = peer(tool, "fit", "train.npz", 50, length, "draws.npz", limit=limit)
                curve.append((head_start + done.seconds, peer_density(split)))
        except TimeoutError:
            break
        if curve[-1][1] >= target or curve[-1][0] - head_start > limit / 2:
            break
    return curve


def arrival(curve: Curve, target: float) -> str:
    if not curve:
        return "no draws in time"
    seconds, reached = curve[-1]
    return f"{seconds:.2f} s" if reached >= target else f"only {reached:.3f} after {seconds:.0f} s"


def races(options: argparse.Namespace, compilations: dict[str, Run]) -> None:
    table("from a cold start", "held-out log density to reach", "bnn", *PEERS)
    results = {}
    for name in ["diabetes"] + (["yacht", "concrete"] if options.uci else []):
        split = load_split(name, options.uci)
        fit()
        target = density() - NEAR
        starts = dict.fromkeys(["bnn", *PEERS], 0.0)
        starts |= {tool: compilation.seconds for tool, compilation in compilations.items()}
        curves = {tool: race(tool, split, target, options.limit, starts[tool]) for tool in starts}
        row(name, f"{target:.3f}", *(arrival(curve, target) for curve in curves.values()))
        results[name] = (target, curves)
    options.plot.write_text(plot(results))


def compile_stan() -> Run:
    """An edit recompiles the model but not CmdStan's main, so the first build does not count."""
    if not Path("network").exists():
        peer("CmdStan", "compile")
    Path("network").unlink()
    return peer("CmdStan", "compile")


def main() -> None:
    def absolute(path: str) -> Path:
        return Path(path).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uci", type=absolute, help="the folder that bench/uci.py takes")
    parser.add_argument("--limit", type=float, default=120, help="seconds for one run of a peer")
    parser.add_argument("--plot", type=absolute, default=ROOT / "build/density.svg")
    parser.add_argument(
        "--work", type=absolute, default=ROOT / "build/peer-runs", help="keeps CmdStan's main"
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--without-stan", action="store_true", help="saves its compilation")
    options = parser.parse_args()
    if options.without_stan:
        del PEERS["CmdStan"]
    options.work.mkdir(parents=True, exist_ok=True)
    os.chdir(options.work)
    os.environ["BNN_CACHE_DIR"] = str(options.work / "cache")
    compilations = {} if options.without_stan else {"CmdStan": compile_stan()}
    if "gradients" in options.only:
        gradients()
    if {"first-draws", "effective-draws"} & set(options.only):
        overheads = first_draws(compilations)
        if "effective-draws" in options.only:
            effective_draws(overheads)
    if "races" in options.only:
        races(options, compilations)


if __name__ == "__main__":
    main()
