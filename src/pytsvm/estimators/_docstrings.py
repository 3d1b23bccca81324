"""The parts of their docstrings that the estimators share."""

from typing import TypeVar

_Class = TypeVar("_Class", bound=type)

_SHARED = {
    "kernel_parameters": """
    kernel : str or callable, default="rbf"
        One of "rbf", "laplace", "linear", "poly", "sigmoid" and "precomputed". "laplace" is
        ``exp(-gamma * distance)`` with the Euclidean distance, where "rbf" has its square.
        A callable takes two sets of samples and returns their matrix of kernel values.
    gamma : {"scale", "auto"} or float, default="scale"
        The factor in the RBF, Laplace, polynomial and sigmoid kernels. "scale" is
        ``1 / (n_features * X.var())`` and "auto" is ``1 / n_features``. The Laplace kernel takes
        their square roots.
    degree : int, default=3
        The power in the polynomial kernel.
    coef0 : float, default=0.0
        The constant in the polynomial and sigmoid kernels.
    """,
    "solver_parameters": """
    class_weight : dict or "balanced", default=None
        A factor on the loss of each class's rows. "balanced" gives each class the same total.
    {stopping_parameters}
    """,
    "stopping_parameters": """
    tol : float, default=1e-3
        The largest violation of the optimality conditions that is accepted.
    max_iter : int, default=-1
        The limit on the solver's steps for each plane. -1 stands for a generous limit.
    n_threads : int, default=None
        None means the usable cores, within CPU affinity, cgroup limits and ``OMP_NUM_THREADS``.
    verbose : bool, default=False
        Whether to show progress on standard error.
    """,
    "cache_parameters": """
    shrinking : bool, default=True
        Whether the solver sets aside rows that seem settled. It checks them again before it stops.
    cache_size : float or "auto", default=200
        The budget in MB for kernel values. "auto" is a quarter of the machine's memory.
    """,
    "voting_parameters": """
    probability : bool, default=False
        Whether `fit` also prepares `predict_proba`, by five-fold cross-validation.
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        With more than two classes, whether `decision_function` has a column for each class or for
        each pair.
    break_ties : bool, default=False
        Whether a tie in the votes goes to the class with the higher score, not the earlier class.
    random_state : int or RandomState, default=None
        Draws the folds for `probability`. None is a fixed seed.
    """,
    "probability_attributes": """
    probA_, probB_ : ndarray of shape (n_classes * (n_classes - 1) / 2,)
        Each pair's sigmoid, as in `sklearn.svm.SVC`. Empty without `probability`.
    """,
    "shared_attributes": """
    classes_ : ndarray of shape (n_classes,)
        The labels, in order.
    class_weight_ : ndarray of shape (n_classes,)
        The weight of each class.
    n_iter_ : ndarray of shape (n_planes,)
        The solver's steps for each plane.
    {fit_attributes}
    """,
    "one_plane_attributes": """
    support_ : ndarray of shape (n_SV,)
        The positions of the support vectors in the training rows.
    support_vectors_ : ndarray or sparse matrix of shape (n_SV, n_features)
        Those rows. Empty under a precomputed or callable kernel.
    n_support_ : ndarray of shape (1,)
        How many they are.
    dual_coef_ : ndarray or sparse matrix of shape (1, n_SV)
        Their signed multipliers.
    intercept_ : ndarray of shape (1,)
        The constant of the plane.
    coef_ : ndarray or sparse matrix of shape (1, n_features)
        The weights of the plane, under the linear kernel only.
    fit_status_ : int
        0 if the fit converged, else 1.
    shape_fit_ : tuple of int
        The shape of the training `X`.
    n_iter_ : int
        The solver's steps.
    {fit_attributes}
    """,
    "fit_attributes": """
    converged_ : bool
        Whether every plane met `tol`.
    kkt_violation_ : float
        The largest violation of the optimality conditions over all planes.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if `X` had names that are all strings.
    """,
    "support_attributes": """
    support_ : ndarray of shape (n_SV,)
        The positions of the support vectors in the training rows, by class.
    support_vectors_ : ndarray or sparse matrix of shape (n_SV, n_features)
        Those rows. Empty under a precomputed or callable kernel.
    n_support_ : ndarray of shape (n_classes,)
        How many of them each class has.
    dual_coef_ : ndarray or sparse matrix of shape (n_classes - 1, n_SV)
        Their signed multipliers, laid out as in `sklearn.svm.SVC`.
    intercept_ : ndarray of shape (n_classes * (n_classes - 1) / 2,)
        The constant of each pair's plane.
    coef_ : ndarray or sparse matrix of shape (n_classes * (n_classes - 1) / 2, n_features)
        The weights of each pair's plane, under the linear kernel only.
    fit_status_ : int
        0 if the fit converged, else 1.
    shape_fit_ : tuple of int
        The shape of the training `X`.
    """,
    "twin_parameters": """
    C1 : float, default=1.0
        The weight of the other class's loss in the plane that lies along the positive class:
        ``classes_[1]``, the later class of a pair, or the single class under "ovr".
    C2 : float, default=None
        The same for the other plane. None means `C1`.
    {penalty_parameters}
    distance : {"raw", "perpendicular"}, default="raw"
        "perpendicular" divides each plane's value by its norm before the two are compared.
    {multi_class_parameter}
    {rank_parameters}
    """,
    "penalty_parameters": """
    ridge : float, default=1.0
        The weight of the penalty on the plane of `C1`. It must be above 0.
    ridge2 : float, default=None
        The same for the plane of `C2`. None means `ridge`.
    penalty : {"rkhs", "coef"}, default="rkhs"
        "rkhs" penalises the plane's norm in the kernel's space and leaves the bias free. "coef"
        penalises the coefficients of the kernel values, or of the features under the linear
        kernel, and the bias with them.
    cache_size : float or "auto", default="auto"
        The budget in MB for kernel values and factors. "auto" is a quarter of the memory that the
        machine or its cgroup has. A budget that is too small slows the fit; it stays exact.
    """,
    "multi_class_parameter": """
    multi_class : {"ovo", "ovr"}, default="ovo"
        Two planes for each pair of classes, or for each class against the rest.
    """,
    "rank_parameters": """
    rank : int, default=None
        Fit in the span of this many landmark rows, drawn from every class if there are classes.
        None is exact, and so is the linear kernel, which ignores it.
    random_state : int or RandomState, default=None
        Draws the landmarks. None is a fixed seed.
    """,
    "twin_attributes": """
    plane_norms_ : ndarray of shape (2,) or (n_problems, 2)
        The norm of each plane in the kernel's space.
    {twin_plane_attributes}
    """,
    "twin_plane_attributes": """
    support_ : ndarray of shape (n_SV,)
        The positions, in ascending order, of the training rows that any plane is a sum over.
        Absent, like `dual_coef_`, from a linear model that is a `GEPSVC` or was fitted on Dask.
    dual_coef_ : ndarray of shape (n_planes, n_SV)
        Plane ``p`` is ``Σⱼ dual_coef_[p, j]·k(X[support_[j]], x) + intercept_[p]``. With more than
        100 planes it is a sparse matrix.
    intercept_ : ndarray of shape (n_planes,)
        The constant of each plane.
    coef_ : ndarray or sparse matrix of shape (n_planes, n_features)
        The weights of each plane, under the linear kernel only.
    """,
}


def with_shared_docs(cls: _Class) -> _Class:
    """Replace each `{name}` in the class's docstring. A part may name a later one."""
    if cls.__doc__ is not None:
        # Python 3.13 and later strip the indentation of docstrings.
        indent = "\n    " if "\n    Parameters\n" in cls.__doc__ else "\n"
        for name, text in _SHARED.items():
            cls.__doc__ = cls.__doc__.replace(f"{{{name}}}", text.strip().replace("\n    ", indent))
    return cls
