"""Finding memories: lanes, signals, ranking and reranking."""
