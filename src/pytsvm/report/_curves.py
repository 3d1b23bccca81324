"""The report's curves, which are drawn from rows that their model did not learn from."""

from typing import Any

import numpy as np
from sklearn.metrics import auc, precision_recall_curve, roc_curve

from pytsvm.certificates import CertifiedClassifier, leads
from pytsvm.plot import class_label, show_as_percent
from pytsvm.report._subject import Unseen

_MOST_CURVES = 6
GUESSING: dict[str, Any] = {"color": "0.55", "linestyle": "--", "linewidth": 1}
CHOSEN_POINT: dict[str, Any] = {
    "marker": "o",
    "markersize": 8,
    "markeredgecolor": "k",
    "clip_on": False,
}


def draw_curves(axes: Any, unseen: Unseen) -> str:
    """Draw the ROC curve on the left, and the precision-recall curve on the right."""
    model, X, y = unseen
    scorer = getattr(model, "decision_function", None) or getattr(model, "predict_proba", None)
    if scorer is None:
        raise ValueError("The model gives no scores.")
    scores, predicted = scorer(X), model.predict(X)
    if scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    if scores.shape[1] != len(model.classes_) or _scores_pairs(model):
        raise ValueError("The model scores pairs of classes.")
    if not (positions := _positions(unseen, predicted)):
        raise ValueError("The unseen rows hold one class.")
    left, right = axes
    for number, at in enumerate(positions):
        label, color = model.classes_[at], f"C{number}"
        is_own, is_said, ranks = y == label, predicted == label, np.nan_to_num(scores[:, at])
        ranks = np.unique(ranks, return_inverse=True)[1]  # a class never seen scores -inf
        false_alarms, found, _ = roc_curve(is_own, ranks)
        name = f"{class_label(label)}, area {auc(false_alarms, found):.3f}"
        left.plot(false_alarms, found, color=color, label=name)
        left.plot(is_said[~is_own].mean(), is_said[is_own].mean(), color=color, **CHOSEN_POINT)
        precision, recall, _ = precision_recall_curve(is_own, ranks)
        # The last pair is a convention for the empty selection, and no measurement.
        precision[-1] = precision[-2]
        right.plot(recall, precision, color=color, drawstyle="steps-post")
        if is_said.any():
            right.plot(is_said[is_own].mean(), is_own[is_said].mean(), color=color, **CHOSEN_POINT)
        if len(positions) == 1:
            right.axhline(is_own.mean(), **GUESSING)
    left.plot([0, 1], [0, 1], label="Guessing", **GUESSING)
    left.plot([], [], color="w", linestyle="", label="Chosen point", **CHOSEN_POINT)
    left.legend(loc="lower right", frameon=False, fontsize="small")
    _finish(left, "False positive rate", "Recall")
    _finish(right, "Recall", "Precision")
    if len(model.classes_) == 2:
        label = model.classes_.tolist()[positions[0]]
        share = f"{np.mean(y == label):.1%}"
        return f"For class {label!r}, at its prevalence of {share} in these rows. {unseen.origin}"
    which = f"The {len(positions)} classes of least recall, each"
    return (
        f"{which if len(positions) < len(model.classes_) else 'Each class'} against the rest, by "
        f"its own score. A point is what the model predicts from all scores. {unseen.origin}"
    )


def _scores_pairs(model: CertifiedClassifier) -> bool:
    shapes = (v for k, v in model.get_params().items() if k.endswith("decision_function_shape"))
    return len(model.classes_) > 2 and "ovo" in shapes


def _positions(unseen: Unseen, predicted: np.ndarray) -> list[int]:
    """Choose the goal's class, the costlier or rarer of two, or the classes most often missed."""
    certificate, classes, y = unseen.model.certificate_, unseen.model.classes_, unseen.y
    present = [at for at, label in enumerate(classes) if 0 < np.sum(y == label) < len(y)]
    if len(classes) > 2:
        present.sort(key=lambda at: np.mean(predicted[y == classes[at]] == classes[at]))
        return sorted(present[:_MOST_CURVES])
    if certificate.goal.at is not None:
        return [at for at in present if at == certificate.goal.at]
    costs, sizes = certificate.goal.costs or [1, 1], certificate.record.class_sizes
    return sorted(present, key=lambda at: (-costs[at], sizes[at], -at))[:1]


def draw_abstention(ax: Any, unseen: Unseen) -> str:
    model, X, y = unseen
    is_wrong, accepted = model.predict(X) != y, model.accepts(X)
    n_accepted = np.arange(1, len(y) + 1)
    from_surest = np.argsort(-leads(model.estimator_, X), kind="stable")
    ax.plot(n_accepted / len(y), np.cumsum(is_wrong[from_surest]) / n_accepted)
    point = accepted.mean(), is_wrong[accepted].mean()
    ax.plot(*point, color="C0", linestyle="", label="Chosen point", **CHOSEN_POINT)
    if model.certificate_.evidence.n_groups is None:  # or else it is required of another mean
        ax.axhline(model.certificate_.goal.required, label="Required", **GUESSING)
    ax.legend(loc="upper left", frameon=False)
    _finish(ax, "Share of the rows that are accepted", "Error among them")
    ax.set_ylim(0, 1.3 * ax.dataLim.ymax)
    return f"The model accepts the rows of which it is surest. {unseen.origin}"


def _finish(ax: Any, x_label: str, y_label: str) -> None:
    ax.set(xlabel=x_label, ylabel=y_label, xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    show_as_percent(ax.xaxis)
    show_as_percent(ax.yaxis)
