from collections.abc import Iterable, Iterator
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pytest

import mixwell


@pytest.fixture(scope="module")
def trial() -> pd.DataFrame:
    random = np.random.default_rng(1)
    x, site = random.normal(size=120), np.arange(120) % 6
    names = np.array(["007", "7", "NA", "Zürich", "Paris, TX", "1.10"])[site]
    return pd.DataFrame({"x": x, "site": names, "y": 2 * x + site + random.normal(size=120)})


@pytest.fixture(scope="module")
def line(trial: pd.DataFrame) -> mixwell.Fit:
    return mixwell.fit("y ~ x", data=trial, prior="flat", seed=1)


def test_results_are_frames(trial: pd.DataFrame, line: mixwell.Fit) -> None:
    assert line.summary().loc[["x", "(Intercept)"], "mean"].to_numpy() == pytest.approx(
        np.polyfit(trial.x, trial.y, 1), abs=0.02
    )
    assert line.diagnose().empty
    assert line.diagnose().attrs["verdict"] == "ok"
    assert "can be trusted" in str(line)
    assert mixwell.load_fit(line.name).ref == line.ref

    new = pd.DataFrame({"x": [1, None, 3]}, index=["a", "b", "c"])
    draws = line.draws()
    expected = draws[["(Intercept)"]].to_numpy() + np.outer(draws["x"], new.x)
    np.testing.assert_allclose(line.posterior_epred(new), expected)
    pd.testing.assert_series_equal(line.predict(new)["mean"], pd.Series(expected.mean(0), new.index, name="mean"))
    assert line.loo()["elpd_loo"].sum() == pytest.approx(line.loo().attrs["elpd_loo"])
    assert ">x<" in line.plot("trace")._repr_svg_()


def test_estimates_and_reviews_are_frames(trial: pd.DataFrame) -> None:
    made = mixwell.fit("y ~ x * site", trial.astype({"site": "category"}), seed=1)
    draws = made.draws()
    got = made.estimate(contrast="site", values=["007", "Paris, TX"], set={"x": [0, 2]}, rope=(-1, 1))
    assert got["x"].tolist() == ["0", "2"]
    want = [(draws["siteParis, TX"] + x * draws["x:siteParis, TX"]).mean() for x in (0, 2)]
    assert got["mean"].tolist() == pytest.approx(want)
    assert set(made.estimate(slope="x", by="site")["site"]) == set(trial.site)
    assert "shape" in mixwell.fit("y ~ x", trial.assign(y=trial.y + 4 * trial.x**2), seed=1).review()["kind"].tolist()


def test_columns_cross_unchanged() -> None:
    random = np.random.default_rng(2)
    data = pd.DataFrame(
        {
            "dose": pd.Categorical([10, 2, 30] * 20, categories=[30, 2, 10]),
            "id": np.repeat([2**53, 2**53 + 1], 30),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.permutation(60), "D"),
            "größe": pd.array([None, *random.integers(9, size=59)], "Int64"),
            "mixed": [1, "a"] * 30,
        }
    )
    data["y"] = 5 * (data.dose == 2) + 3 * (data.id > 2**53) + 0.1 * data.day.dt.dayofyear + random.normal(0, 0.01, 60)
    made = mixwell.fit("y ~ dose + factor(id) + day + größe", data, prior="flat", seed=1)
    want = {"dose2": 5, "dose10": 0, "factor(id)9007199254740993": 3, "day": 0.1, "größe": 0}
    assert made.summary().loc[list(want), "mean"].to_dict() == pytest.approx(want, abs=0.02)
    assert "59 of 60 rows" in made.info["notes"][0]


def test_arrays_of_every_shape_cross_unchanged() -> None:
    code = """data {
      real third; vector[1] one; array[2, 3, 4] int cube; vector[0] none; matrix[0, 2] flat; array[2, 0] real thin;
      array[2] int f; real top; complex z; tuple(int, vector[2]) pair;
    } generated quantities {
      array[6] real v = {third, one[1], f[1], top, get_imag(z), pair.2[2]};
      array[2, 3, 4] int same = cube;
    }"""
    cube = np.arange(24).reshape(2, 3, 4)
    data = {
        "third": 1 / 3,
        "one": np.array([7.0]),
        "cube": cube,
        "none": [],
        "flat": np.empty((0, 2)),
        "thin": np.empty((2, 0)),
        "f": pd.Series(pd.Categorical(["a", "b"], ["b", "a"])),
        "top": np.inf,
        "z": 1 + 8j,
        "pair": (True, [8, 9]),
    }
    posterior = mixwell.stan(code, data, chains=1, draws=1).to_arviz(dims={"same": ["i", "j", "k"]}).posterior
    assert posterior["v"].to_numpy().ravel().tolist() == [1 / 3, 7, 2, np.inf, 8, 9]
    np.testing.assert_array_equal(posterior["same"].sel(chain=0, draw=0).transpose("i", "j", "k"), cube)
    with pytest.raises(mixwell.MixwellError, match="one holds"):
        mixwell.stan(code, {"one": [None]})


def test_arviz_gets_every_group(trial: pd.DataFrame) -> None:
    made = mixwell.fit("y ~ I(x / 2) + (x | site)", trial, draws=500, seed=1)
    data = made.to_arviz()
    effect = data.posterior["r_site"].sel(site="Paris, TX", site_term="x")
    np.testing.assert_array_equal(effect.to_numpy().ravel(), made.draws()["r_site[Paris, TX,x]"])
    assert set(data.posterior["site"].to_numpy()) == set(trial.site)
    np.testing.assert_array_equal(data.observed_data["y"], trial.y)
    assert data.posterior_predictive["y"].dims == data.log_likelihood["y"].dims == ("chain", "draw", "y_dim_0")
    assert data.sample_stats["diverging"].dtype == bool
    loo = az.loo(data)
    elpd = loo.elpd if hasattr(loo, "elpd") else loo.elpd_loo  # before ArviZ 1
    assert elpd == pytest.approx(made.loo().attrs["elpd_loo"], abs=0.1)


def test_errors_have_our_message_and_code(trial: pd.DataFrame, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    def failure(formula: str, **options: str) -> str:
        with pytest.raises(mixwell.MixwellError) as caught:
            mixwell.fit(formula, trial, quiet=True, **options)
        return f"{caught.value.code}: {caught.value}"

    assert 'did you mean "site"' in failure("y ~ sitte")
    assert failure("y ~ x", chain_count="2").startswith("usage: unknown flag --chain-count")
    old = tmp_path / "old"
    monkeypatch.setenv("MIXWELL", str(old))
    assert failure("y ~ x").startswith("no_binary")
    old.write_text("#!/bin/sh\necho 'mixwell: unknown flag --progress' >&2; exit 2")
    old.chmod(0o700)
    assert failure("y ~ x").startswith("old_binary")


def test_an_interrupt_cancels_the_fit(trial: pd.DataFrame, monkeypatch: pytest.MonkeyPatch) -> None:
    def interrupt(lines: Iterable[str], quiet: bool) -> Iterator[str]:
        yield next(line for line in lines if '"progress"' in line)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("mixwell._run.without_progress", interrupt)
        mixwell.fit("y ~ x", trial, name="endless", warmup=10**8, thin=10**6)
    assert mixwell.load_fit("endless").info["status"] == "cancelled"
