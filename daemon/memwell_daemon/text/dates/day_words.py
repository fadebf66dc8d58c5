"""Yesterday, today and tomorrow in widely used languages."""

import re
from collections.abc import Iterator
from contextlib import suppress

from memwell_daemon.text.dates.periods import NO_SUCH_DATE, Found, Source, shift
from memwell_daemon.text.dates.relative import is_ordinal_use
from memwell_daemon.text.dates.text import LETTER, fold, words_of

# Words with another common sense are left out: "morgen" and "mañana" are also the morning,
# and Hindi "कल" is both yesterday and tomorrow.
_SPACED = {
    -2: "the day before yesterday, avant-hier, vorgestern, anteayer, anteontem, l'altro ieri, "
    "eergisteren, przedwczoraj, позавчера, позавчора, i förrgår, 그저께",
    -1: "yesterday, last night, hier, gestern, ayer, anoche, ontem, ieri, gisteren, wczoraj, "
    "včera, вчера, учора, вчора, igår, i går, eilen, tegnap, χθες, kemarin, hôm qua, "
    "أمس, אתמול, دیروز, 어제",
    0: "today, tonight, this morning, this afternoon, this evening, aujourd'hui, heute, hoy, "
    "hoje, oggi, vandaag, dzisiaj, dnes, сегодня, сьогодні, idag, i dag, tänään, bugün, σήμερα, "
    "hari ini, hôm nay, اليوم, היום, امروز, आज, 오늘",
    1: "tomorrow, demain, amanhã, domani, jutro, zítra, завтра, imorgon, i morgon, huomenna, "
    "holnap, yarın, αύριο, besok, غدًا, מחר, فردا, 내일",
    2: "the day after tomorrow, après-demain, übermorgen, pasado mañana, depois de amanhã, "
    "dopodomani, overmorgen, pojutrze, послезавтра, післязавтра, 모레",
}
_UNSPACED = {
    -2: "一昨日",
    -1: "昨天, 昨日, 昨晚, เมื่อวาน",
    0: "今天, 今日, 今晚, วันนี้",
    1: "明天, 明日, พรุ่งนี้",
    2: "明後日",
}


def _offsets(table: dict[int, str]) -> dict[str, int]:
    return {fold(word): days for days, words in table.items() for word in words.split(", ")}


_SPACED_OFFSETS, _UNSPACED_OFFSETS = _offsets(_SPACED), _offsets(_UNSPACED)
_OFFSETS = _SPACED_OFFSETS | _UNSPACED_OFFSETS
DAY_WORD_CUES = frozenset(words_of(phrase)[-1] for phrase in _SPACED_OFFSETS)
UNSPACED_DAY_WORD = re.compile("|".join(_UNSPACED_OFFSETS))
_DAY_WORD = re.compile(
    rf"(?<!{LETTER})(?<![_.])(?:{'|'.join(_SPACED_OFFSETS)})(?!{LETTER}|[_(])"
    rf"|{UNSPACED_DAY_WORD.pattern}"
)
# "hier" is "here" in German and Dutch, so it needs French around it.
_FRENCH = re.compile(
    r"\b(?:[jlcn]'|qu'|on a\b|(?:le|la|les|nous|vous|est|une|et|que|quoi|avec|pour|soir|matin)\b)"
)


def day_words(source: Source) -> Iterator[Found]:
    text = source.folded
    for match in _DAY_WORD.finditer(text):
        start, stop = match.span()
        if match[0] == "hier" and not _FRENCH.search(text, max(0, start - 60), stop + 60):
            continue
        if match[0] == "last night" and is_ordinal_use(text, start, stop):
            continue
        with suppress(*NO_SUCH_DATE):
            day = shift(source.today, _OFFSETS[match[0]])
            yield Found(day, day, start, stop)
