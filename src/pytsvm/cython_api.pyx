# cython: language_level=3, auto_pickle=False
"""Functions for other people's Cython loops: ``from pytsvm.cython_api cimport ...``."""

from libc.stdint cimport int32_t
from libcpp cimport bool as cpp_bool

from pytsvm._predictor import Classes, Numbers, Predictor
from pytsvm._support import to_dense

__all__ = ["DecisionFunction"]


cdef extern from "pytsvm/pytsvm.hpp" namespace "pytsvm" nogil:
    double core_kl_inverse "pytsvm::kl_inverse"(double q, double c) except +

    cdef cppclass Rows:
        @staticmethod
        Rows dense(const double* values, size_t n_rows, size_t n_columns)

    cdef struct Interval:
        double low
        double high

    cdef cppclass Model:
        size_t n_features() const
        size_t n_scores() const
        void decision_function(const Rows& x, double* scores) except +
        void classify(const Rows& x, int32_t* classes) except +
        void accepts(const Rows& x, cpp_bool* accepted) except +
        void predict_interval(const Rows& x, Interval* intervals) except +


cdef extern from "pybind11/conduit/pybind11_conduit_v1.h" namespace "pybind11_conduit_v1":
    # The C++ object inside a pybind11 object. It lives as long as that one does.
    T* get_type_pointer_ephemeral[T](object owner) except NULL


def _predictor_of(fitted):
    if isinstance(fitted, Predictor):
        return fitted
    # These take a second to import, which a program that only has a Predictor is spared.
    import sklearn.svm

    from pytsvm._lowering import columns_of, lower
    from pytsvm.estimators import model_of

    svm = sklearn.svm
    if not isinstance(fitted, (svm.SVC, svm.SVR, svm.NuSVR, svm.OneClassSVM)):
        return lower(fitted)
    planes = model_of(fitted).lowered()
    if planes.rule.kind == "regression":
        output = Numbers()
    else:
        output = Classes(labels=(0, 1), label_type="int64")  # only their positions are ever read
    return Predictor(columns_of(fitted), (), None, (planes,), output)


cdef class DecisionFunction:
    """A fitted model in the form that ``decision_value`` and the other C functions take.

    It never changes, not even when the model is fitted again, and may be used from several threads.

    Parameters
    ----------
    fitted : estimator or Predictor
        Any model that C++ runs, such as a certified Pipeline; a subclass of one of pytsvm's
        estimators; scikit-learn's ``SVC`` fitted on two classes; or what
        :func:`pytsvm.load_predictor` returns. Its kernel is not a callable.

    Examples
    --------
    >>> from pytsvm import TwinSVC
    >>> from pytsvm.cython_api import DecisionFunction
    >>> model = DecisionFunction(TwinSVC().fit([[0, 0], [1, 1], [2, 0]], [0, 1, 2]))
    >>> model.n_features, model.n_scores
    (2, 3)
    """

    def __cinit__(self, fitted):
        self._predictor = _predictor_of(fitted)
        cdef Model* native = get_type_pointer_ephemeral[Model](self._predictor.native)
        self._model = native
        self.n_features = native.n_features()
        self.n_scores = native.n_scores()

    def encode(self, X):
        """Turn a table into rows that the C functions take.

        Parameters
        ----------
        X : data frame or array-like
            The rows. A data frame's columns are matched by name, if the model has names.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            Dates are days since 1970, and text is in a code that only this model understands.
        """
        return to_dense(self._predictor.encoded(X))


cdef double kl_inverse(double q, double c) except -1 nogil:
    return core_kl_inverse(q, c)


cdef Model* native_model(DecisionFunction model, Py_ssize_t n_features) except NULL nogil:
    if model is None:
        with gil:
            raise ValueError("The model is None, not a DecisionFunction.")
    if n_features != model.n_features:
        with gil:
            raise ValueError(f"The row has {n_features} features, not {model.n_features}.")
    return <Model*>model._model


cdef double decision_value(
    DecisionFunction model, const double* x, Py_ssize_t n_features
) except? -1 nogil:
    cdef Model* native = native_model(model, n_features)
    if model.n_scores != 1:
        with gil:
            raise ValueError(
                f"decision_value needs a model of two classes, and this has {model.n_scores} "
                "scores. Use decision_values or class_index."
            )
    cdef double score
    native.decision_function(Rows.dense(x, 1, n_features), &score)
    return score


cdef int decision_values(
    DecisionFunction model, const double* x, Py_ssize_t n_features, double* scores
) except -1 nogil:
    native_model(model, n_features).decision_function(Rows.dense(x, 1, n_features), scores)
    return 0


cdef Py_ssize_t class_index(
    DecisionFunction model, const double* x, Py_ssize_t n_features
) except -1 nogil:
    cdef int32_t position
    native_model(model, n_features).classify(Rows.dense(x, 1, n_features), &position)
    return position


cdef bint accepts(DecisionFunction model, const double* x, Py_ssize_t n_features) except -1 nogil:
    cdef cpp_bool accepted
    native_model(model, n_features).accepts(Rows.dense(x, 1, n_features), &accepted)
    return accepted


cdef int predict_interval(
    DecisionFunction model, const double* x, Py_ssize_t n_features, double* ends
) except -1 nogil:
    cdef Interval interval
    native_model(model, n_features).predict_interval(Rows.dense(x, 1, n_features), &interval)
    ends[0], ends[1] = interval.low, interval.high
    return 0
