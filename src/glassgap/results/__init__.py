"""The typed sections of `result.json`. Each class is also the schema, and the check on loading."""
