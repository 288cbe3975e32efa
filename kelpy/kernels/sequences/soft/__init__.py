"""The sequence kernel with a similarity, under which different tokens match in part."""
