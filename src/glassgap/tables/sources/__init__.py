"""Where a table comes from: a file, a frame, OpenML, or this package."""
