"""What identifies a run, so that a signed report can be matched with its files."""

import argparse
import datetime
import hashlib
import os
import tempfile
from importlib.util import find_spec
from pathlib import Path

from sklearn.base import BaseEstimator

import pytsvm
from pytsvm._columns import listed, quoted
from pytsvm.cli._arguments import BUNDLED_DATA
from pytsvm.cli._outputs import STANDARD_INPUT
from pytsvm.io import Dataset

_SEED_ORIGINS = {"data": ", from the rows", "random": ", drawn at random"}


def require_matplotlib(args: argparse.Namespace) -> None:
    if args.report is not None and not find_spec("matplotlib"):
        raise ValueError("--report needs matplotlib: pip install 'pytsvm[plot]'.")


def file_title(path: str | None) -> str:
    if path is None:
        return BUNDLED_DATA
    return "standard input" if path == STANDARD_INPUT else Path(path).name


def seed_text(certificate: pytsvm.Certificate) -> str:
    record = certificate.record
    return f"{record.seed}{_SEED_ORIGINS.get(record.seed_origin or '', '')}"


def about_file(path: str | None, data: Dataset) -> dict[str, str]:
    """Return the report's lines on where the rows come from."""
    lines = {"File": f"{file_title(path)} ({data.format})"}
    periods = [
        f"{quoted(name)} {first} to {last}" for name, (first, last) in data.notes.periods.items()
    ]
    if periods:
        lines["Dates"] = listed(periods)
    if data.notes.remarks:
        lines["In reading it"] = " ".join(f"{text.rstrip('.')}." for text in data.notes.remarks)
    return lines


def about_run(args: argparse.Namespace) -> dict[str, str]:
    """The digest of a file is what sha256sum prints."""
    lines = {
        "Date": f"{datetime.datetime.now(datetime.timezone.utc):%Y-%m-%d} (UTC)",
        "Version": f"pytsvm {pytsvm.__version__}",
        "Command": args.command_line,
    }
    if args.file not in (None, STANDARD_INPUT) and os.path.isfile(args.file):
        lines["SHA-256 of the data file"] = file_digest(args.file)
    return lines


def about_model(model: BaseEstimator, is_saved: bool) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        # Equal models give equal files, and what --save names may be a pipe.
        path = os.path.join(folder, "model")
        pytsvm.save(model, path)
        digest = file_digest(path)
    return {
        "SHA-256 of the rows as read": model.certificate_.record.data_digest,
        "SHA-256 of the model file": digest if is_saved else f"{digest} (not saved)",
        "Seed": seed_text(model.certificate_),
    }


def file_digest(path: str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()
