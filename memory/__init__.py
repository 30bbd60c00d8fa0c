"""The operations, in one folder for each subject."""
