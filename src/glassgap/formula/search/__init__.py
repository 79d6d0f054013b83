"""How terms are scored and chosen."""
