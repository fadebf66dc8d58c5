"""Finding memories: lanes, scoring, reranking, and keeping the vectors up to date."""
