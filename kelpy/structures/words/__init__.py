"""The words of parses and trees: how their labels are spelled, their tags, and their own vectors."""
