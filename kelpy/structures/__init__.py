"""The samples: immutable structures over flat arrays, and the collections that hold them."""
