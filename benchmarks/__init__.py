"""Measurements of unhiss beside its peers. Each is a command that takes the data folder."""
