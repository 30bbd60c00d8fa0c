"""Tallybook behind other frameworks' memory interfaces. Each needs the extra of its name."""
