"""Brings fits from elsewhere into the workspace, and opens the app on them."""

import atexit
import os
import subprocess
import sys
import tempfile
import webbrowser
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ._arviz import from_arviz
from ._data import Data, table_file, values_file, write_columns
from ._fit import Fit, load_fit, make_fit
from ._run import current_workspace, relay, scratch, start, stop


def launch(x: Any = None, data: Data | None = None, *, browse: bool = True, **options: Any) -> str:
    """Open the app on a fit, and return its address.

    `x` is a `Fit` or its name, whatever `import_fit` takes, or None for the list of fits. A server that is running for
    the workspace is used. Otherwise one is started in the background, and ends with this Python session.
    """
    if isinstance(x, str) and Path(x).name == x and not Path(x).exists():
        x = load_fit(x)
    if x is not None and not isinstance(x, Fit):
        x = import_fit(x, data, **options)
    url = server_url(current_workspace() if x is None else x.workspace)
    if x is not None:
        url = url.replace("/?", f"/fits/{quote(x.ref, safe='')}?", 1)
    if not (browse and webbrowser.open(url)):
        print("The app is at", url, file=sys.stderr)
    return url


def server_url(workspace: Path) -> str:
    with tempfile.TemporaryFile("w+", encoding="utf-8") as log:
        server = start(["serve"], {"reuse": True, "no_open": True}, workspace, subprocess.PIPE, log)
        atexit.register(stop, server)
        url = server.stdout.readline().strip() if server.stdout else ""
        if not url:
            status = server.wait()
            log.seek(0)
            relay(log, status)
        return url


def import_fit(x: Any, data: Data | None = None, *, quiet: bool = False, **options: Any) -> Fit:
    """Copy a fit into the workspace, with its sampler's columns, program, data, log likelihood and predictions.

    `x` is ArviZ's data, as PyMC and NumPyro give them; a fit of CmdStanPy's; a data frame of draws; or the path of a
    NetCDF file or of anything that `mixwell import` reads. `data` is for predictive checks, if the fit holds none.
    Further keywords are flags of `mixwell import`, such as name and replace.
    """
    stem = "draws"
    if isinstance(x, str | os.PathLike) and Path(x).suffix in (".nc", ".netcdf", ".h5"):
        import arviz

        stem, x = Path(x).stem, arviz.from_netcdf(Path(x).expanduser())
    with scratch() as folder:
        own: Data | None = None
        if hasattr(type(x), "runset") or "runset" in getattr(x, "__dict__", ()):
            files = [Path(file) for file in x.runset.csv_files]
            program = Path(x.runset.cmd(0)[0]).with_suffix(".stan")
            options.setdefault("program", program if program.is_file() else None)
            named = Path(x.metadata.cmdstan_config.get("data_file") or "")
            own = named if named.is_file() else None
        elif isinstance(x, str | os.PathLike) or hasattr(x, "columns"):
            files = [table_file(x, folder / stem)]
        else:
            columns, observed = from_arviz(x)
            files, own = [write_columns(columns, folder / stem)], observed or None
        options["data"] = values_file(own if data is None else data, folder / "data")
        return make_fit(["import", *files], options, quiet)
