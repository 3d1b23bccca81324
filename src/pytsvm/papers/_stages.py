"""Runs the stages of a reproduction and keeps each result, so that a run can be resumed."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from pytsvm._support import Bar, replacing
from pytsvm.papers._datasets import PaperRows


@dataclass(frozen=True)
class Stage:
    """One call of `function(data, **settings)`. The settings and the result are JSON values."""

    function: Callable[..., Any]
    settings: Mapping[str, Any]
    data: PaperRows | None = None

    @property
    def file(self) -> Path:
        """Where its result is kept. The name is a digest of all its inputs."""
        data_digest = None if self.data is None else self.data.digest
        inputs = json.dumps([self.settings, data_digest], sort_keys=True)
        prefix = f"{self.data.name}-" if self.data else ""
        digest = hashlib.sha256(inputs.encode()).hexdigest()[:20]
        return Path(self.function.__name__, f"{prefix}{digest}.json")


def _compute(file: Path, function: Any, data: PaperRows | None, settings: Any) -> tuple[Path, Any]:
    return file, function(**settings) if data is None else function(data, **settings)


@dataclass(frozen=True)
class StageRunner:
    """Only the calling process touches the folder, so workers need no shared disk."""

    folder: Path
    n_jobs: int | None

    def run(self, stages: Sequence[Stage], bar: Bar) -> list[Any]:
        """Return the result of each stage. Equal stages are computed once."""
        distinct = {stage.file: stage for stage in stages}
        results = {file: self._stored(file) for file in distinct}
        calls = [
            delayed(_compute)(file, stage.function, stage.data, stage.settings)
            for file, stage in distinct.items()
            if results[file] is None
        ]
        bar.advance(len(stages) - len(calls))
        if calls:
            parallel = Parallel(self.n_jobs, return_as="generator_unordered", batch_size=1)
            for file, result in parallel(calls):
                self._store(distinct[file], result)
                results[file] = result
                bar.advance()
        return [results[stage.file] for stage in stages]

    def _stored(self, file: Path) -> Any:
        try:
            return json.loads((self.folder / file).read_bytes())["result"]
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None

    def _store(self, stage: Stage, result: Any) -> None:
        path = self.folder / stage.file
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(json.dumps({"settings": stage.settings, "result": result}).encode())
