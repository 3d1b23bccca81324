"""From a path to the columns that its format holds: text, Excel, Parquet, ARFF, LIBSVM, .npz."""

__all__: list[str] = []
