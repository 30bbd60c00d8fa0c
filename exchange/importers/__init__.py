"""One file, or one family, for each outside format. `formats` lists them."""
