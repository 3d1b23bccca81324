# cython: language_level=3, auto_pickle=False
"""Functions for other people's Cython loops: ``from pytsvm.cython_api cimport ...``."""

from libc.math cimport fabs

from pytsvm.estimators._convert import expansion_of
from pytsvm.estimators._twin import TwinClassifier

__all__ = ["DecisionFunction"]


cdef extern from "pytsvm/pytsvm.hpp" namespace "pytsvm" nogil:
    double core_kl_inverse "pytsvm::kl_inverse"(double q, double c) except +

    cdef cppclass Rows:
        @staticmethod
        Rows dense(const double* values, size_t n_rows, size_t n_columns)

    cdef cppclass Expansion:
        size_t n_features() const
        void evaluate(const Rows& x, double* out) except +


cdef extern from "pybind11/conduit/pybind11_conduit_v1.h" namespace "pybind11_conduit_v1":
    # The C++ object inside a pybind11 object. It lives as long as that one does.
    T* get_type_pointer_ephemeral[T](object owner) except NULL


cdef class DecisionFunction:
    """A fitted model in the form that ``decision_value`` takes.

    It never changes, not even when the model is fitted again, and may be used from several threads.

    Parameters
    ----------
    fitted : estimator
        One of pytsvm's four classifiers or scikit-learn's ``SVC``, fitted on two classes, with a
        kernel that is neither a callable nor precomputed. For a ``CertifiedClassifier``, pass its
        ``estimator_``.

    Examples
    --------
    >>> from pytsvm import TwinSVC
    >>> from pytsvm.cython_api import DecisionFunction
    >>> DecisionFunction(TwinSVC().fit([[0, 0], [1, 1]], [0, 1])).n_features
    2
    """

    def __cinit__(self, fitted):
        planes = expansion_of(fitted)
        if len(fitted.classes_) != 2:
            raise ValueError(f"The model must have two classes, not {len(fitted.classes_)}.")
        if not planes.kernel.is_native:
            raise ValueError(f"A {planes.kernel.name} kernel cannot be evaluated without Python.")
        self._owner = planes._native
        cdef Expansion* native = get_type_pointer_ephemeral[Expansion](self._owner)
        self._planes = native
        self.n_features = native.n_features()
        self._is_twin = isinstance(fitted, TwinClassifier)
        if self._is_twin:
            self._scales[0], self._scales[1] = fitted._plane_scales


cdef double kl_inverse(double q, double c) except -1 nogil:
    return core_kl_inverse(q, c)


cdef double decision_value(
    DecisionFunction model, const double* x, Py_ssize_t n_features
) except? -1 nogil:
    if model is None:
        with gil:
            raise ValueError("The model is None, not a DecisionFunction.")
    if n_features != model.n_features:
        with gil:
            raise ValueError(f"The row has {n_features} features, not {model.n_features}.")
    cdef double g[2]
    (<Expansion*>model._planes).evaluate(Rows.dense(x, 1, n_features), g)
    if model._is_twin:
        return fabs(model._scales[0] * g[0]) - fabs(model._scales[1] * g[1])
    return g[0]
