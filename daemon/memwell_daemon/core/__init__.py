"""Records, settings and pure policy. Nothing here touches the database or a model."""
