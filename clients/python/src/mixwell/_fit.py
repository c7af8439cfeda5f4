"""Fits, and what can be asked of them."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ._arviz import to_arviz
from ._data import Data, PathLike, table_file, values_file
from ._run import MixwellError, current_workspace, run, scratch


@dataclass(frozen=True)
class Fit:
    """A fit in a workspace.

    Each method runs the command of its name. Further keywords are that command's flags, with _ for -.
    """

    info: Mapping[str, Any] = field(repr=False)
    """What `mixwell show` gives: the name, settings, priors, notes and so on."""
    workspace: Path

    @property
    def name(self) -> str:
        return str(self.info["name"])

    @property
    def ref(self) -> str:
        """Follows the fit through a rename, and never leads to another that took its name."""
        return f"{self.name}~{self.info['id']}"

    def __repr__(self) -> str:
        return f"<mixwell.Fit {self.name!r}: {self.info['title']}>"

    def __str__(self) -> str:
        shown = self.summary()[["mean", "sd", "q2.5", "q97.5", "rhat", "ess_bulk", "ess_tail"]]
        answer = self._ask("diagnose")
        lines = [f"* {finding['message']} {finding['remedy']}" for finding in answer["findings"]]
        table = shown.to_string(float_format="{:.4g}".format, index_names=False)
        return "\n".join([repr(self), table, f"{answer['verdict']}: {answer['headline']}", *lines])

    def _ask(self, command: str, *arguments: str, newdata: Data | None = None, **options: object) -> Any:
        with scratch() as folder:
            options["newdata"] = None if newdata is None else table_file(newdata, folder / "newdata")
            output, _ = run([command, self.ref, *arguments], options, self.workspace)
        return json.loads(output) if output else None

    def summary(self, **options: Any) -> pd.DataFrame:
        """Estimates, R-hat and ESS, with a row for each variable."""
        return pd.json_normalize(self._ask("summary", **options)["variables"]).set_index("name").astype(float)

    def predict(self, newdata: Data | None = None, **options: Any) -> pd.DataFrame:
        """The expected value and predictive interval of each new row, or of each fitted one."""
        answer = self._ask("predict", newdata=newdata, **options)
        for row in answer["rows"]:
            shares = zip(answer.get("categories", []), row.pop("probabilities", []), strict=False)
            row.update((f"P({category})", share) for category, share in shares)
        rows = pd.DataFrame(answer["rows"]).astype(float)
        return rows.set_axis(newdata.index) if isinstance(newdata, pd.DataFrame) else rows

    def estimate(self, **options: Any) -> pd.DataFrame:
        """An average, contrast or slope of the expected response, as in estimate(contrast="arm", by="site")."""
        if isinstance(options.get("values"), list | tuple):
            options["values"] = escaped(options["values"])
        if isinstance(options.get("set"), Mapping):
            options["set"] = [f"{name}={item}" for name, value in options["set"].items() for item in escaped(value)]
        if isinstance(options.get("rope"), list | tuple):
            options["rope"] = ",".join(map(str, options["rope"]))
        rows = self._ask("estimate", **options)["rows"]
        groups = pd.DataFrame([row.pop("by", {}) | row.pop("set", {}) for row in rows])
        frame = pd.DataFrame(rows).drop(columns=["name", "interval"], errors="ignore")
        numbers = [name for name in frame if name not in ("contrast", "between", "category")]
        return groups.join(frame.astype(dict.fromkeys(numbers, float)), lsuffix="_group")

    def diagnose(self, **options: Any) -> pd.DataFrame:
        """What is wrong with the draws, with a row for each finding. `.attrs` has the verdict."""
        return findings(self._ask("diagnose", **options))

    def review(self, **options: Any) -> pd.DataFrame:
        """Where the model does not suit the data, in the form of `diagnose`."""
        return findings(self._ask("review", **options))

    def loo(self, **options: Any) -> pd.DataFrame:
        """PSIS-LOO, with a row for each observation. `.attrs` has the totals, such as elpd_loo."""
        answer = self._ask("loo", **options)
        rows = pd.DataFrame(answer.pop("pointwise")).astype(float)
        rows.attrs = answer
        return rows

    def draws(self, variables: str | Sequence[str] | None = None, newdata: Data | None = None) -> pd.DataFrame:
        """The draws after warm-up, by chain and draw from 0. By default, of all stored variables and the sampler's."""
        with scratch() as folder:
            path = folder / "draws.parquet"
            self._ask("export", to="parquet", output=path, variables=variables, newdata=newdata)
            draws = pd.read_parquet(path).drop(columns=".draw")
        index = pd.MultiIndex.from_arrays(
            [draws.pop(".chain") - 1, draws.pop(".iteration") - 1], names=["chain", "draw"]
        )
        return draws.set_axis(index)

    def log_lik(self, newdata: Data | None = None) -> pd.DataFrame:
        """Draws of the log-likelihood, with a column for each observation."""
        return self.draws("log_lik", newdata)

    def posterior_epred(self, newdata: Data | None = None) -> pd.DataFrame:
        """Draws of the expected response of a formula fit, with a column for each observation."""
        return self.draws("y_expected", newdata)

    def posterior_predict(self, newdata: Data | None = None) -> pd.DataFrame:
        """Draws of new observations, `y_rep`, with a column for each."""
        return self.draws("y_rep", newdata)

    def plot(self, kind: str = "intervals", **options: Any) -> "Figure":
        """A figure of a kind that `mixwell plot` has, such as "trace", "violin" or "pairs"."""
        return Figure(self, kind, options)

    def to_arviz(
        self, coords: Mapping[str, Sequence[Any]] | None = None, dims: Mapping[str, Sequence[str]] | None = None
    ) -> Any:
        """The posterior, sample statistics, log likelihood, predictions and observed data, for ArviZ.

        That is an InferenceData before ArviZ 1, and a DataTree since. `coords` and `dims` are as in ArviZ.
        """
        contents = self._ask("show", contents=True)
        draws = self.draws()
        computed = [name for name in contents["computed"] if name == "log_lik" or name.endswith("_rep")]
        if computed:
            draws = pd.concat([draws, self.draws(computed)], axis=1)
        return to_arviz(draws, contents["observed"], self.info["origin"] == "formula", coords or {}, dims or {})


def escaped(levels: Any) -> list[str]:
    """The command would split a level at its commas."""
    return [str(level).replace(",", r"\,") for level in (levels if pd.api.types.is_list_like(levels) else [levels])]


def findings(answer: Mapping[str, Any]) -> pd.DataFrame:
    rows = pd.DataFrame(answer["findings"], columns=["kind", "severity", "message", "remedy", "variables"])
    rows.attrs = {"verdict": answer["verdict"], "headline": answer["headline"]}
    return rows


@dataclass(frozen=True)
class Figure:
    """A figure, which shows by itself in Jupyter and Quarto."""

    fit: Fit
    kind: str
    options: Mapping[str, Any]

    def save(self, path: PathLike) -> Path:
        """Write it as .svg, .png or .pdf."""
        output = Path(path).expanduser()
        self.fit._ask("plot", self.kind, output=output, **self.options)
        return output

    def _repr_svg_(self) -> str:
        with scratch() as folder:
            return self.save(folder / "figure.svg").read_text(encoding="utf-8")

    def _repr_png_(self) -> bytes:
        with scratch() as folder:
            return self.save(folder / "figure.png").read_bytes()


def fit(formula: str, data: Data, family: str | None = None, *, quiet: bool = False, **options: Any) -> Fit:
    """Fit a formula such as "y ~ x + (1 | g)" to a data frame, or to the table in a file.

    Further keywords are flags of `mixwell fit`, with _ for -: chains, warmup, draws, seed, prior, name and so on.
    `quiet` hides the progress and the notes.
    """
    with scratch() as folder:
        return make_fit(
            ["fit", table_file(data, folder / "data")], {"formula": formula, "family": family, **options}, quiet
        )


def stan(
    file: PathLike | None = None,
    data: Data | None = None,
    *,
    code: str | None = None,
    quiet: bool = False,
    **options: Any,
) -> Fit:
    """Fit a Stan program, given by its path or its text, to a dict, a data frame or a file.

    Further keywords are as in `fit`. `init` and `truth` take dicts too, and `init` a number such as 0.
    """
    if isinstance(file, str) and code is None and ("{" in file or "\n" in file) and not os.path.exists(file):  # noqa: PTH110
        file, code = None, file
    if (file is None) == (code is None):
        raise MixwellError("Give either the file or the code of a program.", "usage")
    with scratch() as folder:
        options["data"] = data
        for name in ("data", "init", "truth"):
            if name != "init" or not isinstance(options.get(name), int | float):
                options[name] = values_file(options.get(name), folder / name)
        program = Path(file or folder / "model.stan").expanduser()
        if code is not None:
            program.write_text(code, encoding="utf-8")
            options.setdefault("include_path", Path.cwd())
        return make_fit(["fit", program], options, quiet)


def load_fit(name: str) -> Fit:
    """The fit of this name in the workspace."""
    workspace = current_workspace()
    return Fit(json.loads(run(["show", name], {}, workspace)[0]), workspace)


def make_fit(words: Sequence[str | Path], options: Mapping[str, object], quiet: bool) -> Fit:
    workspace = current_workspace()
    return Fit(run(words, options, workspace, quiet)[1], workspace)
