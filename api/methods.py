"""A method for each operation. Type checkers read the generated methods.pyi instead."""

from .running import with_operations


@with_operations
class Methods:
    pass
