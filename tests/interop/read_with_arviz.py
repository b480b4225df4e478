"""Reads each export NAME/ with cmdstanpy and ArviZ, and compares it with the summary NAME.json.

It also saves the summary as NAME.csv, since R has no JSON reader of its own.
"""

import json
import sys
from pathlib import Path

import arviz
import cmdstanpy
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose


def element(dataset, name: str) -> np.ndarray:
    """What bnn calls `f.weight[1,1]`, with any leading axes of chains and draws."""
    stem, _, indices = name.rstrip("]").partition("[")
    place = [int(i) - 1 for i in indices.split(",") if i]
    return dataset[stem.replace(".", "_")].values[(..., *place)]


def check_diagnostics(data, summary: dict) -> None:
    theirs = {
        "rhat": arviz.rhat(data),
        "ess_bulk": arviz.ess(data, method="bulk"),
        "ess_tail": arviz.ess(data, method="tail", prob=(0.05, 0.95)),
    }
    for name, ours in summary["parameters"].items():
        for figure, values in theirs.items():
            assert_allclose(
                element(values, name), ours[figure], rtol=1e-6, err_msg=f"{name} {figure}"
            )
    assert data.sample_stats["diverging"].values.sum() <= summary["divergences"]
    assert (data.sample_stats["n_steps"].values >= 1).all()
    if summary["acceptance"] is not None:
        assert_allclose(data.sample_stats["acceptance_rate"].values.mean(), summary["acceptance"])


def check_log_likelihood(data) -> None:
    x, y = np.loadtxt("rows.csv", delimiter=",", skiprows=1, unpack=True)
    slope, bias, sigma = (
        element(data.posterior, name)[..., None] for name in ("f.weight[1,1]", "f.bias[1]", "sigma")
    )
    expected = -(((y - slope * x - bias) / sigma) ** 2) / 2 - np.log(sigma * np.sqrt(2 * np.pi))
    assert_allclose(data.log_likelihood["log_lik"].values, expected, rtol=1e-8)


def check(name: str) -> None:
    summary = json.loads(Path(f"{name}.json").read_text())
    pd.DataFrame(summary["parameters"]).T.to_csv(f"{name}.csv")
    data = arviz.from_cmdstanpy(cmdstanpy.from_csv(name), log_likelihood="log_lik")
    w = data.posterior["w"].values
    assert w.shape == (summary["chains"], summary["draws"], 2, 3)
    assert_allclose(w.mean(axis=(0, 1)), [[1, 2, 3], [1, 2, 3]], atol=0.2)
    for parameter, ours in summary["parameters"].items():
        assert_allclose(element(data.posterior, parameter).mean(), ours["mean"], rtol=1e-8)
    check_log_likelihood(data)
    if summary["method"] in ("nuts", "hmc", "mclmc"):
        check_diagnostics(data, summary)
    print(f"interop: ArviZ agrees on {name}")


for argument in sys.argv[1:]:
    check(argument)
