"""The light client side of Memwell."""
