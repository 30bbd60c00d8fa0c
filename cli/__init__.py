"""The command line and its terminal output."""

import gc

# Set before the program's imports: they make many objects and no garbage.
gc.set_threshold(100_000)
