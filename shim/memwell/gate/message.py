"""One message of a chat, with what its host knows about it."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence

import msgspec

TOPIC_CHARACTERS = 80

_NOT_WORDS = re.compile(r"[\W_]+")


class Message(msgspec.Struct, frozen=True):
    """
    Attributes:
        group: The chat's id. Each group has its own counters.
        direct: It is meant for the agent, as in a private chat or a mention.
        quoted: The text that it replies to, if any.
        addressee: Whom it is meant for, if the host knows or guesses.
        confidence: In the addressee, from 0 to 1.
        inferred: The addressee is a guess, and not what the platform says.
        context: The messages before it, oldest first.
    """

    text: str
    group: str = "default"
    sender: str = ""
    direct: bool = False
    quoted: str = ""
    addressee: str = ""
    confidence: float = 1.0
    inferred: bool = False
    context: Sequence[str] = ()

    @property
    def plain(self) -> str:
        """Gives the text in the form in which cues are looked for: ＠ is @, and ’ is '."""
        return unicodedata.normalize("NFKC", self.text).replace("’", "'").casefold().strip()

    @property
    def topic(self) -> str:
        """Gives a hash of the text's opening, since the counters keep nothing that was said."""
        return digest(_NOT_WORDS.sub("", self.plain)[:TOPIC_CHARACTERS] or self.plain)


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=12).hexdigest()
