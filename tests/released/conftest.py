from tests.server.conftest import cli

__all__ = ["cli"]
