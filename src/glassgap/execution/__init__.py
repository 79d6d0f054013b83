"""Run jobs on supervised processes, here or on Dask."""
