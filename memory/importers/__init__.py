"""Reading other stores and files into the ledger. `formats` lists the importers."""
