"""The graph page, the browser and the viewer's files."""
