"""What in a table could make a verdict wrong."""
