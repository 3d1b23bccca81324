"""What identifies a run of `certify`, so that a signed report can be matched with its files."""

import argparse
import datetime
import hashlib
import os
import tempfile
from pathlib import Path

from sklearn.base import BaseEstimator

import pytsvm
from pytsvm.certificates import fingerprints
from pytsvm.cli._models import ModelOptions
from pytsvm.io import save
from pytsvm.io.tables import Dataset


def seed_text(model: BaseEstimator, options: ModelOptions) -> str:
    seed = model.certificate_.details["seed"]
    return f"{seed}, drawn at random" if options.seed_is_random else str(seed)


def record(
    model: BaseEstimator, data: Dataset, args: argparse.Namespace, options: ModelOptions
) -> list[tuple[str, str]]:
    """Return the title and the text of each line. The digest of a file is what sha256sum prints."""
    with tempfile.TemporaryDirectory() as folder:
        # Equal models give equal files, and what --save names may be a pipe.
        save(model, path := Path(folder, "model"))
        model_digest = _file_digest(path)
    lines = [
        ("Date", f"{datetime.datetime.now(datetime.timezone.utc):%Y-%m-%d} (UTC)"),
        ("Version", f"pytsvm {pytsvm.__version__}"),
        ("Command", args.command_line),
        ("Seed", seed_text(model, options)),
    ]
    if args.file not in (None, "-") and os.path.isfile(args.file):
        lines.append(("SHA-256 of the data file", _file_digest(Path(args.file))))
    else:
        lines.append(("SHA-256 of the rows as read", _rows_digest(data)))
    return [*lines, ("SHA-256 of the model file", model_digest + " (not saved)" * (not args.save))]


def _file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def _rows_digest(data: Dataset) -> str:
    """A stream cannot be read again, so its values, labels and groups stand for it."""
    labels = [column.tolist() for column in (data.y, data.groups) if column is not None]
    return hashlib.sha256(b"".join(fingerprints(data.X)) + ascii(labels).encode()).hexdigest()
