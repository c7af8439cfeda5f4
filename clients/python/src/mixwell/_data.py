"""Writes Python's values as the files that the binary reads."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ._run import MixwellError

PathLike: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = pd.DataFrame | Mapping[str, Any] | PathLike


def table_file(data: Data, path: Path) -> Path:
    """Write a table as Parquet, which keeps every digit, dates and the order of categories. A path passes through."""
    if isinstance(data, str | os.PathLike):
        return Path(data).expanduser()
    # Polars and Arrow tables have to_pandas.
    frame = data.to_pandas() if hasattr(type(data), "to_pandas") else pd.DataFrame(data)  # type: ignore[union-attr, operator]
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    if named:
        frame = frame.reset_index(named)
    return write_columns([(str(name), arrow_column(column)) for name, column in frame.items()], path)


def write_columns(columns: list[tuple[str, Any]], path: Path) -> Path:
    table = pa.table([values for _, values in columns], names=[name for name, _ in columns])
    # Looking for repeated numbers would take as long as all the rest.
    categories = [field.name for field in table.schema if pa.types.is_dictionary(field.type)]
    path = path.with_name(path.name + ".parquet")
    pq.write_table(table, path, compression="none", use_dictionary=categories, write_statistics=False)
    return path


def arrow_column(column: "pd.Series[Any]") -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        # Parquet has categories of text alone.
        return pa.array(column.cat.rename_categories([str(level) for level in column.cat.categories]))
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # objects of several types, or integers beyond 64 bits
        return pa.array(column.astype("string"))


def values_file(values: Data | None, path: Path) -> Path | None:
    """Write a dict as Stan's JSON, and a data frame as a table."""
    if not isinstance(values, Mapping):
        return None if values is None else table_file(values, path)
    path = path.with_name(path.name + ".json")
    path.write_text(json.dumps({name: stan_value(value, name) for name, value in values.items()}), encoding="utf-8")
    return path


def stan_value(value: Any, name: str) -> Any:
    """As in CmdStanPy, a tuple is one of Stan's, and a list an array. Categories give their codes, from 1."""
    if isinstance(value, tuple):
        return {str(slot): stan_value(item, name) for slot, item in enumerate(value, 1)}
    if isinstance(value, Mapping):
        return {str(slot): stan_value(item, name) for slot, item in value.items()}
    if isinstance(value, list) and not all(type(item) in (int, float) for item in value):
        return [stan_value(item, name) for item in value]
    if isinstance(getattr(value, "dtype", None), pd.CategoricalDtype) and not pd.isna(value).any():
        value = pd.Categorical(value).codes.astype(int) + 1
    array = np.asarray(value)
    if array.dtype.kind == "c":
        array = np.stack([array.real, array.imag], axis=-1)
    if array.dtype.kind not in "biuf":
        raise MixwellError(f"{name} holds text, dates or missing values, and Stan's data are numbers.")
    return (array.astype(int) if array.dtype.kind == "b" else array).tolist()
