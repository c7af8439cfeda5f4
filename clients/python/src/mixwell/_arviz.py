"""Converts between tables of draws and ArviZ's groups. ArviZ and xarray are imported only when they are needed."""

import itertools
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from ._run import MixwellError, MixwellWarning

# ArviZ's names and types for the sampler's columns.
STATISTICS = {
    "lp__": ("lp", float),
    "accept_stat__": ("acceptance_rate", float),
    "stepsize__": ("step_size", float),
    "treedepth__": ("tree_depth", int),
    "n_leapfrog__": ("n_steps", int),
    "divergent__": ("diverging", bool),
    "energy__": ("energy", float),
}

# A table of draws may have about this many columns and cells.
MOST_COLUMNS, MOST_CELLS = 32_000, 100_000_000


def arrays_among(names: Sequence[str], labelled: bool) -> Iterator[tuple[str, list[list[Any]], list[str]]]:
    """Yield each array's name, its labels along each dimension, and its columns with the last index running fastest.

    Elements that fill no whole array, as some correlations do not, stay scalars.
    """
    elements: dict[str, dict[tuple[str, ...], str]] = {}
    for name in names:
        match = re.fullmatch(r"([^\[(]+)\[(.*)\]", name)
        base, index = (match[1], tuple(re.split(r",(?![^(]*\))", match[2]))) if match else (name, ())
        if labelled and base.startswith("r_") and len(index) > 2:  # the name of a group has a comma
            index = (",".join(index[:-1]), index[-1])
        elements.setdefault(base, {})[index] = name
    for base, columns in elements.items():
        axes: list[list[Any]] = [list(dict.fromkeys(axis)) for axis in zip(*columns, strict=False)]
        if math.prod(map(len, axes)) != len(columns) or len(set(map(len, columns))) > 1:
            yield from ((name, [], [name]) for name in columns.values())
            continue
        ordered = [columns[index] for index in itertools.product(*axes)]
        if not (labelled and base.startswith(("r_", "sd_", "cor_"))):
            axes = [coordinates(axis) for axis in axes]
        yield base, axes, ordered


def coordinates(indices: list[str]) -> list[Any]:
    """Stan counts from 1 and ArviZ from 0. Other whole numbers, such as years, stay as they are."""
    if indices == [str(i + 1) for i in range(len(indices))]:
        return list(range(len(indices)))
    return [int(i) for i in indices] if all(i.isdecimal() and i == str(int(i)) for i in indices) else indices


def to_arviz(
    draws: pd.DataFrame,
    observed: Sequence[Mapping[str, Any]],
    labelled: bool,
    coords: Mapping[str, Sequence[Any]],
    dims: Mapping[str, Sequence[str]],
) -> Any:
    import xarray as xr

    lengths = draws.groupby(level="chain").size()
    draws = draws[draws.index.get_level_values("draw") < lengths.min()]  # an unfinished run may have uneven chains
    sample = {"chain": np.arange(len(lengths)), "draw": np.arange(lengths.min())}
    pairs = {pair["predicted"]: pair for pair in observed}
    groups: dict[str, dict[str, Any]] = {}
    for base, axes, columns in arrays_among(list(draws.columns), labelled):
        group, name, kind = "posterior", base.replace("/", "\N{DIVISION SLASH}"), float  # a slash would mean a subgroup
        if base.endswith("__"):
            group, (name, kind) = "sample_stats", STATISTICS.get(base, (base.rstrip("_"), float))  # type: ignore[assignment]
        elif base in pairs:
            group, name = "posterior_predictive", pairs[base]["observed"]
        elif base == "log_lik":
            alike = [pair["observed"] for pair in observed if len(pair["values"]) == len(columns)]
            group, name = "log_likelihood", alike[0] if len(alike) == 1 else base
        usual = [f"{name}_dim_{d}" for d in range(len(axes))]
        if labelled and base.startswith(("r_", "sd_")) and axes:
            factor = name.partition("_")[2]
            usual = [factor, f"{factor}_term"][-len(axes) :]
        along = {dim: coords.get(dim, axis) for dim, axis in zip(dims.get(name, usual), axes, strict=True)}
        shape = [len(axis) for axis in axes]
        values = draws[columns].to_numpy(kind).reshape(len(lengths), -1, *shape)
        groups.setdefault(group, {})[name] = xr.DataArray(values, {**sample, **along}, [*sample, *along])
        if base in pairs:
            values = np.array(pairs[base]["values"], float).reshape(shape)
            groups.setdefault("observed_data", {})[name] = xr.DataArray(values, along, list(along))
    datasets = {group: xr.Dataset(arrays, attrs={"inference_library": "mixwell"}) for group, arrays in groups.items()}
    if not version("arviz").startswith("0."):
        return xr.DataTree.from_dict(datasets)
    import arviz

    return arviz.InferenceData(**datasets)


def from_arviz(data: Any) -> tuple[list[tuple[str, Any]], dict[str, Any]]:
    """Return the columns of a table of draws, named as ArviZ's to_dataframe names them, and the observed data."""

    def group(name: str) -> dict[str, Any]:
        dataset = getattr(data, name, None)
        arrays = {} if dataset is None else dataset.data_vars
        return {str(key): array for key, array in arrays.items() if array.dtype.kind in "biuf"}

    posterior = group("posterior")
    if not posterior:
        raise MixwellError(f"There are no posterior draws in this {type(data).__name__}.")
    first = next(iter(posterior.values()))
    chains, length = first.sizes["chain"], first.sizes["draw"]
    columns: list[tuple[str, Any]] = [
        ("chain", np.repeat(np.arange(chains), length)),
        ("draw", np.tile(np.arange(length), chains)),
    ]
    observed = group("observed_data")
    for name in ("posterior", "sample_stats", "log_likelihood", "posterior_predictive"):
        arrays = group(name)
        width = len(columns) + sum(array.size for array in arrays.values()) // (chains * length)
        uneven = any(
            (array.sizes.get("chain"), array.sizes.get("draw")) != (chains, length) for array in arrays.values()
        )
        if name != "posterior" and (uneven or width > MOST_COLUMNS or width * chains * length > MOST_CELLS):
            reason = "its draws are not the posterior's" if uneven else "it is too large"
            warnings.warn(f"The group {name} was left out, since {reason}.", MixwellWarning, stacklevel=4)
            continue
        for key, array in arrays.items():
            # Predictions are paired with the data by position, so they take the data's order of dimensions.
            order = observed[key].dims if key in observed and set(observed[key].dims) < set(array.dims) else ()
            array = array.transpose("chain", "draw", *order, ...)
            axes = [labels(array, dim, name == "posterior") for dim in array.dims[2:]]
            values = np.ascontiguousarray(array.to_numpy().reshape(chains * length, -1).T, float)
            for index, column in zip(itertools.product(*axes), values, strict=True):
                element = f"{key}[{','.join(index)}]" if index else key
                columns.append((element if name == "posterior" else repr((name, element)), column))
    return columns, {key: array.to_numpy() for key, array in (group("constant_data") | observed).items()}


def labels(array: Any, dim: str, named: bool) -> list[str]:
    """The coordinates, as in ArviZ's summaries, if they can name elements; otherwise positions from 1."""
    names = [str(label) for label in array[dim].to_numpy()]
    return names if named and len(set(names)) == len(names) else [str(i + 1) for i in range(len(names))]
