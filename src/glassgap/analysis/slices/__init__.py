"""The rows where the black box beats the glass box by more than it does elsewhere."""
