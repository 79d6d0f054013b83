"""The run folder and its SQLite file, written only by the coordinator."""
