"""What the readable formula says, and how steadily."""
