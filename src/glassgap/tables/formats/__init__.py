"""Each file format to a `RawTable`: named columns whose cells are not yet interpreted."""
