"""From cells to numbers, labels and dates, by rules that a saved model repeats."""
