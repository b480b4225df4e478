"""CmdStan's side of the benchmark. measure.py runs it in a process and a folder of its own.

usage: with_stan.py compile
       with_stan.py gradient DATA.npz SHAPE PRECISION   prints microseconds a gradient
       with_stan.py fit DATA.npz WIDTH LENGTH SEED      saves two chains of NUTS as draws.npz
"""

import re
import shutil
import sys
from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np


def compile_model() -> None:
    shutil.copy(Path(__file__).with_name("network.stan"), "network.stan")
    # Eigen's alignment depends on -march, so CmdStan's prebuilt main cannot be used.
    shutil.copy2(Path(cmdstanpy.cmdstan_path()) / "src/cmdstan/main.cpp", "main.cpp")
    options = {
        "CXXFLAGS_OPTIM": "-march=native -DEIGEN_NO_DEBUG -DSTAN_NO_RANGE_CHECKS",
        "CMDSTAN_MAIN": str(Path("main.cpp").resolve()),
    }
    cmdstanpy.compile_stan_file("network.stan", stanc_options={"O1": True}, cpp_options=options)


def sample(path: str, sizes: list[int], learned: bool, **options: Any) -> Any:
    data = dict(np.load(path))
    data |= {"rows": len(data["y"]), "inputs": data["x"].shape[1], "learned": int(learned)}
    data |= {"width": sizes[1], "depth": len(sizes) - 2, "outputs": sizes[-1]}
    model = cmdstanpy.CmdStanModel(exe_file=Path("network").resolve())
    return model.sample(data, show_progress=False, **options)


def time_gradient(path: str, shape: str) -> None:
    rows = len(np.load(path)["y"])
    run = sample(
        path,
        [int(size) for size in shape.split("-")],
        learned=False,
        seed=1,
        chains=1,
        inits=0.3,
        iter_warmup=0,
        iter_sampling=max(1, 5000 // rows),
        adapt_engaged=False,
        step_size=1e-6,
        max_treedepth=4 if rows > 5000 else 10,
    )
    timing = re.search(r" (\S+) seconds \(Sampling", Path(run.runset.csv_files[0]).read_text())
    assert timing
    print(1e6 * float(timing[1]) / (run.method_variables()["n_leapfrog__"] + 1).sum())


if __name__ == "__main__":
    job, *rest = sys.argv[1:]
    if job == "compile":
        compile_model()
    elif job == "gradient":
        time_gradient(rest[0], rest[1])
    else:
        width, length, seed = map(int, rest[1:])
        options = {"iter_warmup": length, "iter_sampling": length, "seed": seed}
        fitted = sample(rest[0], [0, width, 1], True, chains=2, inits=0.5, **options)
        np.savez("draws.npz", **fitted.stan_variables())
