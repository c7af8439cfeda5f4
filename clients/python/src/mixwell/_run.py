"""Every call of the binary passes through this module."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

INSTALL_HINT = (
    "Unpack a release archive, or run `go install github.com/mixwell/mixwell/cmd/mixwell@latest`; "
    "then put it on the PATH, or set MIXWELL to its path."
)


SCRATCH = re.compile(re.escape(str(Path(tempfile.gettempdir(), "mixwell"))) + r"\w{8}[/\\]")


class MixwellError(Exception):
    """A refusal or failure. Its `code`, such as "name_taken", stays the same between versions."""

    def __init__(self, message: str, code: str = "invalid_input") -> None:
        super().__init__(message)
        self.code = code


class MixwellWarning(UserWarning):
    """A doubt about a result, such as divergences."""


def binary() -> str:
    wanted = os.environ.get("MIXWELL") or "mixwell"
    found = shutil.which(Path(wanted).expanduser() if wanted.startswith("~") else wanted)
    if found is None:
        raise MixwellError(f"The program {wanted} was not found. {INSTALL_HINT}", "no_binary")
    return found


def current_workspace() -> Path:
    """The path is absolute, so that a fit is still found after os.chdir."""
    return Path(os.environ.get("MIXWELL_WORKSPACE") or ".mixwell").absolute()


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="mixwell") as folder:
        yield Path(folder)


def as_flags(options: Mapping[str, object]) -> Iterator[str]:
    """adapt_delta=0.9 is --adapt-delta=0.9. A list repeats its flag, and a dict gives --flag=KEY=VALUE."""
    for name, value in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if value is True:
            yield flag
        elif isinstance(value, Mapping):
            yield from (f"{flag}={key}={item}" for key, item in value.items())
        elif isinstance(value, Iterable) and not isinstance(value, str):
            yield from (f"{flag}={item}" for item in value)
        elif value is not None and value is not False:
            yield f"{flag}={value}"


def start(
    words: Iterable[str | Path],
    options: Mapping[str, object],
    workspace: Path,
    stdout: IO[Any] | int,
    stderr: IO[Any] | int,
) -> "subprocess.Popen[str]":
    command, *arguments = words
    flags = as_flags({"progress": "json", "format": "json", "workspace": workspace, **options})
    # In a session of its own, the child hears of Ctrl-C once, from us; a server not at all.
    return subprocess.Popen(
        [binary(), command, *flags, *(["--", *arguments] if arguments else [])],
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        encoding="utf-8",
        start_new_session=True,
    )


def stop(child: "subprocess.Popen[str]") -> None:
    """Give the child time to mark its fit as cancelled."""
    child.terminate()
    try:
        child.communicate(timeout=5)
    except subprocess.TimeoutExpired:
        child.kill()


def run(
    words: Iterable[str | Path], options: Mapping[str, object], workspace: Path, quiet: bool = False
) -> tuple[bytes, dict[str, Any]]:
    """Run a command. Return its JSON, and the description of the fit that it made."""
    with tempfile.TemporaryFile() as output, start(words, options, workspace, output, subprocess.PIPE) as child:
        try:
            lines = list(without_progress(child.stderr or [], quiet))
        except BaseException:
            stop(child)
            raise
        info = relay(lines, child.wait(), quiet)
        output.seek(0)
        return output.read(), info


def without_progress(lines: Iterable[str], quiet: bool) -> Iterator[str]:
    """Show the progress events, once a second has passed, and yield the other lines."""
    begun, shown = time.monotonic(), ""
    for line in lines:
        if not line.startswith('{"event":"progress"'):
            yield line
        elif not quiet and time.monotonic() > begun + 1:
            text = f"Sampling: {json.loads(line)['fraction']:4.0%}"
            if text != shown:
                print(text, end="\r", file=sys.stderr, flush=True)
            shown = text
    if shown:
        print(" " * len(shown), end="\r", file=sys.stderr, flush=True)


def relay(lines: Iterable[str], status: int, quiet: bool = False) -> dict[str, Any]:
    """Turn the events of a command that has ended into exceptions, warnings and text. Return the fit among them."""
    info, other = {}, ""
    for line in lines:
        event = json.loads(line) if line.startswith('{"event":') else {}
        if "message" in event:  # the name of a scratch folder means nothing to the user
            event["message"] = SCRATCH.sub("", event["message"])
        match event.get("event"):
            case None:
                other += line
            case "fit":
                info = event["fit"]
            case "error":
                raise MixwellError(event["message"], event["code"])
            case "warning":
                warnings.warn(event["message"], MixwellWarning, stacklevel=5)
            case _ if not quiet:
                print(event.get("message", ""), file=sys.stderr)
    if "unknown flag --progress" in other:
        raise MixwellError(f"{binary()} is too old for this package. {INSTALL_HINT}", "old_binary")
    if status != 0:
        raise MixwellError(f"mixwell ended with status {status}.\n{other}", "internal")
    return info
