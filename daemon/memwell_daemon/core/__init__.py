"""Records, settings and access. Nothing here touches the database or a model."""
