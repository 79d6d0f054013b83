"""Results to HTML, figures and terminal text. Nothing here fits a model."""
