"""Failures that a user can act on."""


class TokenloupeError(Exception):
    """The job cannot be done. The message is one line that names the cause."""


class NotCountedError(TokenloupeError):
    """The text is past a limit, or the engine refuses it."""


class NoPiecesError(TokenloupeError):
    """Pieces were asked of a model that gives only counts."""
