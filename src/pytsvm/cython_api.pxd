# Functions for other people's Cython loops. None needs the GIL, except to raise an exception.

cdef class DecisionFunction:
    cdef readonly Py_ssize_t n_features
    cdef readonly Py_ssize_t n_scores
    cdef object _predictor
    # Opaque, so that a module that cimports this one may be plain C. `_predictor` owns it.
    cdef const void* _model

# The largest p with kl(q‖p) <= c, never below the true value.
# Raises ValueError unless 0 <= q <= 1 and c >= 0.
cdef double kl_inverse(double q, double c) except -1 nogil

# Each function below takes one row of n_features contiguous numbers. It raises ValueError for a
# wrong n_features, for infinity, and for NaN unless a step of the model fills gaps.

# The model's decision_function, or a regressor's prediction. The model must have one score.
cdef double decision_value(
    DecisionFunction model, const double* x, Py_ssize_t n_features
) except? -1 nogil

# Writes model.n_scores scores.
cdef int decision_values(
    DecisionFunction model, const double* x, Py_ssize_t n_features, double* scores
) except -1 nogil

# The position of the predicted label in classes_. For a one-class model, 0 is an outlier.
cdef Py_ssize_t class_index(
    DecisionFunction model, const double* x, Py_ssize_t n_features
) except -1 nogil

# False where the model abstains.
cdef bint accepts(DecisionFunction model, const double* x, Py_ssize_t n_features) except -1 nogil

# Writes the two ends of a certified regressor's interval.
cdef int predict_interval(
    DecisionFunction model, const double* x, Py_ssize_t n_features, double* ends
) except -1 nogil
