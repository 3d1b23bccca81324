"""A certificate's rates in subgroups, as intervals."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pytsvm._support import public_in
from pytsvm.certificates import Bound, Certificate
from pytsvm.plot._axes import Display, legend_above, literal, show_as_percent


@public_in("pytsvm.plot")
@dataclass(eq=False, repr=False)
class SubgroupsDisplay(Display):
    """The limits on one rate in each subgroup, beside its limit over all rows.

    A subgroup is red if its whole interval lies on the wrong side of that limit.

    Parameters
    ----------
    overall : Bound
        The rate over all rows.
    bounds : sequence of Bound
        The same rate in each subgroup.
    lines : sequence of tuple, default=None
        The subgroups to give a line, in order, so that several panels can share them. None means
        those of `bounds`.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from pytsvm import SVC, CertifiedClassifier
    >>> from pytsvm.plot import SubgroupsDisplay
    >>> X, y = make_moons(400, noise=0.3, random_state=0)
    >>> model = CertifiedClassifier(SVC()).fit(X, y, by=X[:, 0])
    >>> len(SubgroupsDisplay.from_certificate(model.certificate_).bounds)
    4
    """

    overall: Bound
    bounds: Sequence[Bound]
    lines: Sequence[Any] | None = None

    @classmethod
    def from_certificate(
        cls, certificate: Certificate, name: str | None = None, label: Any = None, *, ax: Any = None
    ) -> "SubgroupsDisplay":
        """Draw the subgroups, the periods and the weak spots of a certificate.

        Parameters
        ----------
        certificate : Certificate
            One that was made with ``by`` or ``time``, or that has weak spots.
        name, label : default=None
            The rate, as for `Certificate.bound`. None means the first that has subgroups.
        ax : matplotlib Axes, default=None
            Where to draw.

        Returns
        -------
        SubgroupsDisplay
        """
        bounds = bounds_in_subgroups(certificate)
        if name is None and bounds:
            name, label = bounds[0].name, bounds[0].label
        bounds = [bound for bound in bounds if (bound.name, bound.label) == (name, label)]
        if name is None or not bounds:
            raise ValueError("The certificate has no subgroups for this rate. Fit it with by.")
        return cls(certificate.bound(name, label), bounds).plot(ax)

    def _draw(self, ax: Any) -> None:
        lines = list[Any](self.lines or (bound.subgroup for bound in self.bounds))
        for bound in self.bounds:
            place = lines.index(bound.subgroup)
            color = "C3" if bound.excludes(self.overall) else "C0"
            if bound.n == 0:
                style = {"va": "center", "color": "0.4", "fontsize": "small"}
                ax.text(0.02, place, "no rows", transform=ax.get_yaxis_transform(), **style)
                continue
            ax.hlines(place, bound.low, bound.high, color=color, linewidth=4, alpha=0.55)
            if bound.observed is not None:
                ax.plot(bound.observed, place, "o", color=color, markersize=5, clip_on=False)
        overall = self.overall
        limit = overall.low if overall.is_success else overall.high
        ax.axvline(limit, color="0.3", linestyle="--", linewidth=1, label=f"All: {overall.limit}")
        ax.set_yticks(
            range(len(lines)), [f"{literal(name)}: {literal(value)}" for name, value in lines]
        )
        ax.set(ylim=(len(lines) - 0.4, -0.6), xlabel=literal(overall.title))
        ax.set_xlim(left=max(ax.get_xlim()[0], 0))
        if overall.name != "cost":
            ax.set_xlim(right=min(ax.get_xlim()[1], 1))
            show_as_percent(ax.xaxis)
        ax.grid(axis="y", color="0.92")
        ax.set_axisbelow(True)
        legend_above(ax)


def bounds_in_subgroups(certificate: Certificate) -> list[Bound]:
    """List the subgroups and the periods, and then any weak spot that is not among them."""
    bounds: dict[object, Bound] = {}
    for bound in (*certificate.subgroups, *certificate.periods, *certificate.weak_spots):
        bounds.setdefault((bound.name, bound.label, bound.subgroup), bound)
    return list(bounds.values())
