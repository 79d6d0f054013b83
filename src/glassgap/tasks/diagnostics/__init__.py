"""What each kind of target shows of its held-out predictions, beyond one score.

Every figure counts a row by its weight, and a section's size does not grow with the table's.
"""
