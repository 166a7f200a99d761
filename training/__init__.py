"""Trains the network of the `learned` method. Run `python -m training --help`."""
