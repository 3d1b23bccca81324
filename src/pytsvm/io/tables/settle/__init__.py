"""Step one: decide how a file is written. Every guess is made here, and gives a small value.

`_dialect` finds the separator, `_layout` the header and the first row of data, `_notation` each
column's kind, decimal mark and unit, and `_roles` the target and the features. For a model's new
rows, `_matching` finds its columns, and `_notation` starts from what the model has stored.
"""

__all__: list[str] = []
