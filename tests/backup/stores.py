"""Looking at what a store holds."""


def imported(client, path, **arguments):
    return client.call("import", {"path": str(path), **arguments})


def stored(client):
    """The whole memories of the client's project, by their content."""
    hits = client.search(state="all", limit=100, budget=50_000)["results"]
    found = client.get(*(hit["id"] for hit in hits), budget=50_000)["memories"] if hits else []
    return {str(memory["content"]): memory for memory in found}
