"""memwelld: the process that owns the database, the vector index and the models."""
