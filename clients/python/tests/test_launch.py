import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

import arviz as az
import cmdstanpy
import numpy as np
import pytest
import xarray as xr

import mixwell


def api(url: str, page: str) -> Any:
    address, token = url.replace("/fits/", "/api/fits/").split("?token=")
    request = Request(f"{address}/{page}", headers={"Authorization": f"Bearer {token}"})
    with build_opener(ProxyHandler({})).open(request) as answer:
        return json.load(answer)


def test_the_app_shows_what_arviz_does_of_eight_schools(tmp_path: Path) -> None:
    schools = az.load_arviz_data("centered_eight")
    schools.to_netcdf(tmp_path / "schools.nc")
    url = mixwell.launch(tmp_path / "schools.nc", browse=False)
    ours = {row["name"]: row for row in api(url, "summary")["variables"]}
    theirs = az.summary(schools, kind="diagnostics", round_to="none")
    assert set(ours) == {*theirs.index, "lp__"}
    for name, row in theirs.iterrows():
        assert [ours[name]["rhat"], ours[name]["ess_bulk"]] == pytest.approx([row["r_hat"], row["ess_bulk"]])
    tails = az.ess(schools, method="tail", prob=(0.05, 0.95))  # ArviZ 1 takes other quantiles by default
    assert [ours[name]["ess_tail"] for name in ("mu", "tau")] == pytest.approx(
        [tails["mu"].item(), tails["tau"].item()]
    )
    assert api(url, "diagnose")["measures"]["divergences"] == schools.sample_stats["diverging"].sum() > 0
    assert api(url, "coverage")["n"] == len(api(url, "loo")["pointwise"]["elpd_loo"]) == 8
    assert mixwell.launch(browse=False).split("/?")[0] == url.split("/fits/")[0]


def test_cmdstanpy_reads_an_export_and_its_fit_comes_back(tmp_path: Path) -> None:
    made = mixwell.stan("parameters { matrix[2, 3] m; } model { to_vector(m) ~ std_normal(); }", draws=50)
    command = [os.environ.get("MIXWELL", "mixwell"), "export", made.name, "--to=stan-csv", f"--output={tmp_path}"]
    subprocess.run(command, check=True)
    theirs = cmdstanpy.from_csv(sorted(map(str, tmp_path.iterdir())))
    np.testing.assert_array_equal(theirs.stan_variable("m")[:, 1, 2], made.draws()["m[2,3]"])
    assert mixwell.import_fit(theirs).draws().equals(made.draws())


def test_coordinates_come_back_as_they_were() -> None:
    coords = {"year": [2019, 2020], "position": [0, 1, 2]}
    values = np.random.default_rng(1).normal(size=(2, 5, 2, 3))
    sent = xr.Dataset({"rate": (["chain", "draw", *coords], values)}, coords)
    back = mixwell.import_fit(SimpleNamespace(posterior=sent)).to_arviz(dims={"rate": list(coords)}).posterior["rate"]
    np.testing.assert_array_equal(back.sel(coords), values)
