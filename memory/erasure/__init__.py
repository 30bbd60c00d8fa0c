"""Erasure: choosing records, following their lineage, destroying them and checking the bytes."""
