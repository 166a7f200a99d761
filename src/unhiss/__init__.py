"""Take the noise out of speech."""

from unhiss.errors import UnhissError

__all__ = ["UnhissError"]
