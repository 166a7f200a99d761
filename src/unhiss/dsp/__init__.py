"""Signal processing that knows nothing of speech, methods or files."""
