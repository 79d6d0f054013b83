"""`validate`: a frozen model on another table."""
