"""What tests most often want from a reply."""


def ids(found):
    return [hit["id"] for hit in found["results"]]


def texts(found):
    return [hit["text"] for hit in found["results"]]
