"""Taking the noise out of arrays, streams and files, all through one kind of processor."""
