"""The model file, scoring with it, and its exports."""
