"""`python -m tallybook` is the `tallybook` program."""

from importlib import import_module

if __name__ == "__main__":
    # By name, since the package root does not depend on the layers above it.
    import_module(".cli.main", __package__).main()
