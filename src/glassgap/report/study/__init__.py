"""A study's result as a page, terminal text, and tables and figures for a paper."""
