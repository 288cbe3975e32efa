"""The parsers of file formats."""
