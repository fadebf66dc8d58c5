"""Which language a text is in, and which of its words carry no meaning. Words are folded."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import filterfalse

ENGLISH = "english"

# Each key also names a Snowball stemmer.
_STOP_WORDS = {
    ENGLISH: """a about after again all also am an and any are as at be because been before being
        both but by can could d did didn do does doesn doing don during each for from had has have
        having he her here hers him his how i if in into is isn it its just ll m many may me might
        more most much my no nor not of on once only or other our ours re s shall she should so
        some such t than that the their theirs them then there these they this those to too us ve
        very was we were what when where whether which while who whom whose why will with would
        you your yours""",
    "french": """a au aux avec avons c ce ces cet cette combien comment d dans de des doit du elle
        elles en est et etait ete etre faut il ils j je l la le les leur leurs mais n ne nos notre
        nous on ont ou par pas plus pour pourquoi qu quand que quel quelle quelles quels qui quoi
        s sa se ses son sont sur t un une vous y""",
    "german": """aber als am an auch auf aus bei das dass dem den der des die durch ein eine einem
        einen einer eines er es fur haben hat ich im in ist mit nach nicht noch oder sich sie sind
        uber um und viele vom von wann war warum was welche welchem welchen welcher welches wer
        werden wie wir wird wo wurde wurden zu zum zur""",
    "spanish": """a al como con cual cuando cuantos de del donde el ella en es esta este fue ha han
        la las lo los mas no nos para pero por que quien se son su sus un una y""",
    "portuguese": """a ao as com como da das de do dos e ela ele em esta foi mais mas na nao nas no
        nos o onde os para por qual quando que quem sao se seu sua um uma""",
    "italian": """a al alla che chi come con da dei del della di dove e gli ha i il in l la le lo ma
        nel nella non per perche piu quale quando si sono su un una uno""",
    "dutch": """aan als bij dat de die dit door een en er het hoe ik in is maar met naar niet of om
        ook op te van voor waar wanneer was wat we welke wie wij wordt zijn""",
    "swedish": "att av de den det en ett for har hur i inte jag med nar och om pa som till vad vi",
    "russian": """а без бы был была были было в во все где да для до его ее если же за и из или их
        к как какая какие каким какое какой когда который кто ли мы на не но о об он она они оно
        от по почему при с сколько со так то у чем что это я""",
}
STOP_WORDS = {language: frozenset(words.split()) for language, words in _STOP_WORDS.items()}

LATIN = STOP_WORDS.keys() - {"russian"}

_LANGUAGES_OF_WORD: dict[str, list[str]] = {}
for _language, _words in STOP_WORDS.items():
    for _word in _words:
        _LANGUAGES_OF_WORD.setdefault(_word, []).append(_language)

# Single letters are more often variables than words.
_TELLING = frozenset(word for word in _LANGUAGES_OF_WORD if len(word) > 1)

# Scripts that say the language by themselves. "unspaced" has no stemmer.
_SCRIPTS = {
    "russian": re.compile("[\u0400-\u04ff]"),
    "greek": re.compile("[\u0370-\u03ff]"),
    "arabic": re.compile("[\u0600-\u06ff]"),
    "hindi": re.compile("[\u0900-\u097f]"),
    "unspaced": re.compile(
        "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
    ),
}
_SAMPLE_WORDS = 200


def stop_words(language: str) -> frozenset[str]:
    """Returns a language's stop words, with those of English, which texts in other languages
    borrow.
    """
    return STOP_WORDS.get(language, frozenset()) | STOP_WORDS[ENGLISH]


def detect(words: Sequence[str], fallback: str = ENGLISH) -> str:
    """Returns the language that the words are in, or `fallback`."""
    sample = words[:_SAMPLE_WORDS]
    foreign = list(filterfalse(str.isascii, sample))
    if len(foreign) * 4 > len(sample):
        for language, script in _SCRIPTS.items():
            if sum(bool(script.match(word)) for word in foreign) * 4 > len(sample):
                return language
    telling = _TELLING.intersection(sample)
    if telling <= STOP_WORDS[ENGLISH] and fallback == ENGLISH:
        return ENGLISH
    votes = Counter(language for word in telling for language in _LANGUAGES_OF_WORD[word])
    best = max(STOP_WORDS, key=lambda language: votes[language])  # a tie goes to the first listed
    is_clear = votes[best] > votes[fallback] and (votes[best] >= 2 or len(sample) < 6)
    return best if is_clear else fallback
