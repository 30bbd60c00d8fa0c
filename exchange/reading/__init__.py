"""What every importer is given: a source, its fields, and the shape of an item."""
