"""Tools that know nothing of SVMs: arrays, checks, memory, threads, progress, Dask, Pipelines.

Five modules serve estimators, and import SciPy or scikit-learn: `_blas`, `_checksum`,
`_lazy_answers`, `_pickles` and `_pipelines`. The others need NumPy alone, so that reading a table
and running a saved model do too.
"""

from typing import TYPE_CHECKING

from pytsvm._lazy import load_on_use

if TYPE_CHECKING:
    from pytsvm._support._alignment import check_order, has_index
    from pytsvm._support._arrays import (
        Floats,
        Indices,
        Matrix,
        Rows,
        all_finite,
        count_rows,
        is_dask,
        is_dask_array,
        is_sparse,
        is_symmetric,
        row_chunks,
        squared_norms,
        stack_rows,
        take_rows,
        to_canonical,
        to_dense,
    )
    from pytsvm._support._blas import single_threaded_blas
    from pytsvm._support._checksum import rows_checksum
    from pytsvm._support._chunks import READ_AGAIN, Chunk, Chunks
    from pytsvm._support._dask import (
        compute,
        current_client,
        dask_client,
        fetch_rows,
        in_memory,
        lazily,
        map_row_chunks,
        row_blocks,
        row_sizes,
        share,
        with_whole_rows,
    )
    from pytsvm._support._decorators import cached_attribute, public_in
    from pytsvm._support._files import replacing
    from pytsvm._support._labels import (
        MOST_CLASSES,
        check_class_count,
        check_labels,
        check_targets,
        check_weights,
        encode_labels,
        label_positions,
        weights_from_table,
    )
    from pytsvm._support._lazy_answers import lazy_on_dask
    from pytsvm._support._matrix_columns import filled_columns, matrix_columns
    from pytsvm._support._memory import MEGABYTE, affordable_rows, cache_megabytes, require_memory
    from pytsvm._support._parameters import (
        BOOLEAN,
        COUNT,
        NONE,
        NOT_NEGATIVE,
        POSITIVE,
        POSITIVE_OR_INFINITE,
        RANDOM_STATE,
        VERBOSE,
        Rule,
        check_parameters,
        integer_rule,
        number_rule,
        one_of,
    )
    from pytsvm._support._pickles import StatefulEstimator
    from pytsvm._support._pipelines import (
        apply_transformers,
        final_prefix,
        final_step,
        transformers,
        with_final_step,
    )
    from pytsvm._support._progress import Bar, progress_bar
    from pytsvm._support._sparse import canonical_csr, check_compressed, select_columns
    from pytsvm._support._state import FORMAT, StateReader
    from pytsvm._support._subclasses import has_own_fit, has_own_rule, replaced_methods
    from pytsvm._support._tasks import map_in_threads, task_poll
    from pytsvm._support._threads import usable_threads
    from pytsvm._support._warnings import warn_caller
else:
    __getattr__, __dir__ = load_on_use(
        __name__,
        {
            "_alignment": ["check_order", "has_index"],
            "_arrays": [
                "Floats",
                "Indices",
                "Matrix",
                "Rows",
                "all_finite",
                "count_rows",
                "is_dask",
                "is_dask_array",
                "is_sparse",
                "is_symmetric",
                "row_chunks",
                "squared_norms",
                "stack_rows",
                "take_rows",
                "to_canonical",
                "to_dense",
            ],
            "_blas": ["single_threaded_blas"],
            "_checksum": ["rows_checksum"],
            "_chunks": ["READ_AGAIN", "Chunk", "Chunks"],
            "_dask": [
                "compute",
                "current_client",
                "dask_client",
                "fetch_rows",
                "in_memory",
                "lazily",
                "map_row_chunks",
                "row_blocks",
                "row_sizes",
                "share",
                "with_whole_rows",
            ],
            "_decorators": ["cached_attribute", "public_in"],
            "_files": ["replacing"],
            "_labels": [
                "MOST_CLASSES",
                "check_class_count",
                "check_labels",
                "check_targets",
                "check_weights",
                "encode_labels",
                "label_positions",
                "weights_from_table",
            ],
            "_lazy_answers": ["lazy_on_dask"],
            "_matrix_columns": ["filled_columns", "matrix_columns"],
            "_memory": ["MEGABYTE", "affordable_rows", "cache_megabytes", "require_memory"],
            "_parameters": [
                "BOOLEAN",
                "COUNT",
                "NONE",
                "NOT_NEGATIVE",
                "POSITIVE",
                "POSITIVE_OR_INFINITE",
                "RANDOM_STATE",
                "VERBOSE",
                "Rule",
                "check_parameters",
                "integer_rule",
                "number_rule",
                "one_of",
            ],
            "_pickles": ["StatefulEstimator"],
            "_pipelines": [
                "apply_transformers",
                "final_prefix",
                "final_step",
                "transformers",
                "with_final_step",
            ],
            "_progress": ["Bar", "progress_bar"],
            "_sparse": ["canonical_csr", "check_compressed", "select_columns"],
            "_state": ["FORMAT", "StateReader"],
            "_subclasses": ["has_own_fit", "has_own_rule", "replaced_methods"],
            "_tasks": ["map_in_threads", "task_poll"],
            "_threads": ["usable_threads"],
            "_warnings": ["warn_caller"],
        },
    )
