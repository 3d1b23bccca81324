"""Step two: read the rows in the way that was settled, and refuse a row that does not fit.

`_body` passes on the rows of data, `_cells` parses them into columns, and `_values` turns those
into numbers, dates and texts.
"""

__all__: list[str] = []
