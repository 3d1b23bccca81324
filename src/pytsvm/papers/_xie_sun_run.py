"""Xie and Sun's protocol: which entries there are, and the order in which they are computed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from pytsvm._support import Bar, progress_bar
from pytsvm.certificates import PacBayes, PriorPacBayes
from pytsvm.papers import _xie_sun_stages as stages
from pytsvm.papers._datasets import PaperRows
from pytsvm.papers._printed import coin_bound
from pytsvm.papers._stages import Stage, StageRunner

FAMILIES = ("svm", "twin")
DELTA = 0.01


@dataclass(frozen=True)
class Protocol:
    n_splits: int = 10
    rates: tuple[int, ...] = (20, 40, 60, 80, 100)
    grid: tuple[float, ...] = (1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0, 1000.0)
    # The paper's twin problems have no ridge, and so no unique solution with the RBF kernel.
    ridge: float = 1e-3
    most_rows: int | None = None


QUICK = Protocol(n_splits=1, rates=(40, 100), grid=(0.1, 1.0, 10.0), most_rows=200)


@dataclass(frozen=True)
class _Entry:
    """One model on one training set. `share` is 80 in Tables 1 to 5, and 90 in Table 6."""

    data: PaperRows
    family: str
    split: int
    share: int
    rate: int
    learnt_prior: bool = False

    def stage(self, function: Any, **settings: Any) -> Stage:
        shared = {name: getattr(self, name) for name in ("family", "split", "share", "rate")}
        return Stage(function, shared | settings, self.data)

    def ridge(self, protocol: Protocol) -> float | None:
        return protocol.ridge if self.family == "twin" else None

    def search(self, protocol: Protocol) -> Stage:
        return self.stage(stages.search, ridge=self.ridge(protocol), grid=protocol.grid)

    def printed(self, protocol: Protocol, parameters: dict[str, float]) -> Stage:
        settings = {"parameters": parameters, "learnt_prior": self.learnt_prior, "delta": DELTA}
        return self.stage(stages.printed, ridge=self.ridge(protocol), **settings)

    def certificates(self) -> list[Stage]:
        """Return the stage of its prior in Table 6. Elsewhere there are two, which share δ."""
        methods = [PacBayes.name, PriorPacBayes.name]
        if self.share == 90:
            methods = [PriorPacBayes.name if self.learnt_prior else PacBayes.name]
        delta = DELTA / len(methods)
        return [self.stage(stages.certificate, method=each, delta=delta) for each in methods]


def _entries(datasets: Sequence[PaperRows], protocol: Protocol, split: int) -> list[_Entry]:
    sizes = [(80, rate, False) for rate in protocol.rates] + [(90, 100, False), (90, 100, True)]
    return [
        _Entry(data, family, split, *size)
        for data, size, family in product(datasets, sizes, FAMILIES)
    ]


def _run_split(
    entries: list[_Entry], protocol: Protocol, runner: StageRunner, bar: Bar
) -> list[dict[str, Any]]:
    searches = runner.run([entry.search(protocol) for entry in entries], bar)
    groups = [
        [entry.printed(protocol, found["parameters"]), *entry.certificates()]
        for entry, found in zip(entries, searches, strict=True)
    ]
    results = iter(runner.run([stage for group in groups for stage in group], bar))
    records = []
    for entry, found, group in zip(entries, searches, groups, strict=True):
        printed, *certificates = (next(results) for _ in group)
        records.append(
            {
                "dataset": entry.data.name,
                "share": entry.share,
                "rate": entry.rate,
                "learnt_prior": entry.learnt_prior,
                "model": entry.family,
                "split": entry.split,
                **dict.fromkeys(["C", "C1", "C2"]),
                **found["parameters"],
                "cv_error": found["cv_error"],
                "search_converged": found["search_converged"],
                **printed,
                "coin_bound": coin_bound(printed["m"], DELTA),
                **min(certificates, key=lambda each: each["valid_gibbs_bound"]),
            }
        )
    return records


def run_protocol(
    datasets: Sequence[PaperRows], protocol: Protocol, runner: StageRunner, show_progress: bool
) -> list[dict[str, Any]]:
    """Return a record for each entry and split. A split is finished before the next starts."""
    if protocol.most_rows is not None:
        datasets = [data.sample(protocol.most_rows) for data in datasets]
    splits = [_entries(datasets, protocol, split) for split in range(protocol.n_splits)]
    n_stages = sum(2 + len(entry.certificates()) for entries in splits for entry in entries)
    with progress_bar("Xie and Sun's tables", n_stages, show_progress) as bar:
        return [
            record for entries in splits for record in _run_split(entries, protocol, runner, bar)
        ]
