"""The accuracy benchmark: `make accuracy`."""
