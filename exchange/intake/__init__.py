"""`import_file`: matching items with earlier imports, and writing them."""
