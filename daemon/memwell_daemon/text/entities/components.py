"""Parts of a system that prose names by their job: "the billing service", "sync-worker"."""

_HEADS = """
service microservice module worker gateway pipeline queue scheduler daemon middleware engine api
dashboard backend frontend proxy consumer subsystem component controller router job cache server
portal app cli sdk layer indexer parser importer exporter
"""
# Words that come before such a noun without naming the part.
_NOT_NAMES = """
the a an this that these those each every any some no one two three our my your their its his her
which what whose another other same new old own whole entire single separate shared existing current
main first second third last next only both all more most such of to in on at by for from with
without into via per and or but as if when while than then so not is are was were be been has have
had use uses using used add adds run runs restart start stop call calls clear keep make build deploy
small large big simple thin good great bad slow fast public private internal external local remote
real fake dedicated legacy default custom third-party rest http json web cron background customer
dev full nightly daily weekly hourly per-request in-memory stale empty free part-time full-time
summer dream day social factory office room streaming delivery
"""
# What may stand before the name: it is a noun phrase only after one of these.
_OPENERS = """
the our a an its their my this that new old legacy in to from for of on and by with into via nightly
daily weekly hourly fixed
"""
# Before these, the "head" is itself a modifier: "the new service account".
_MODIFIED = "account accounts key keys token store level mesh id offer title"

HEADS = frozenset(_HEADS.split())
_NOT = frozenset(_NOT_NAMES.split())
_BEFORE = frozenset(_OPENERS.split())
_DEFINITE = frozenset(("the", "our", "legacy", "new", "old", "nightly"))
_UNAMBIGUOUS_HEADS = frozenset(("service", "module", "worker", "gateway", "pipeline", "middleware"))
_SLUG_ENDS = HEADS | {"svc", "ui", "db", "web"}
_PREFIXES = ("self", "multi", "cross", "non", "micro", "sub", "re")
_CONTINUATIONS = frozenset(_MODIFIED.split())


def is_phrase(before: str, word: str, head: str, after: str) -> bool:
    """All in lower case. `before` is empty at the start of a sentence."""
    if head not in HEADS or word in _NOT or word in HEADS - {"api"} or after in _CONTINUATIONS:
        return False
    if not word.replace("-", "").isalpha() or word.endswith(("ly", "est", "able")):
        return word in ("ingest", "request") and before in _DEFINITE
    if word.endswith("ed") and word != "feed":
        return False
    is_opened = before in _BEFORE - {"a", "an", "to", "and"} or not before
    return before in _DEFINITE or (is_opened and head in _UNAMBIGUOUS_HEADS)


def is_slug(word: str) -> bool:
    first, *rest = word.split("-")
    is_named = first not in _NOT and first not in _PREFIXES
    return bool(rest) and word.islower() and rest[-1] in _SLUG_ENDS and is_named
