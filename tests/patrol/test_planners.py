"""The planners, on plain records and a clock of the test's own."""

import random

import pytest
from msgspec.structs import replace

from memwell.errors import MemwellError
from memwell_daemon.patrol import diagnosis
from memwell_daemon.patrol.actions import Rules
from memwell_daemon.patrol.corpus import Batch, Corpus, Note
from memwell_daemon.patrol.planners import backlog, plans, summary, themes
from memwell_daemon.patrol.planners.backlog import Turn
from memwell_daemon.patrol.planners.themes import Pick
from memwell_daemon.text import budget
from memwell_daemon.text.times import DAY_MS, parse_ms
from tests.support.aging import BILLING, GARDEN

NOW = parse_ms("now", "2026-06-15T12:00:00")
HOUR = 3_600_000


def notes(*texts, days=0, prefix="n", **fields):
    return [
        Note(id=f"{prefix}{number}", text=text, written_at=NOW - days * DAY_MS, **fields)
        for number, text in enumerate(texts)
    ]


def plan(given, now=NOW, **rules):
    return plans.plan(Corpus(notes=given), Rules(now=now, **rules))


def verbs(given, now=NOW, **rules):
    return [action.verb for action in plan(given, now, **rules)]


def test_decay_goes_by_elapsed_time_and_not_by_runs():
    [note] = notes("The kettle is on the third floor", days=100, importance=2)
    [action] = plan([note])
    assert (action.verb, action.importance) == ("lower", 1)
    lowered = replace(note, importance=1)
    assert verbs([lowered]) == verbs([lowered], NOW + 79 * DAY_MS) == []
    assert verbs([lowered], NOW + 80 * DAY_MS) == verbs([note], NOW + 80 * DAY_MS) == ["archive"]


@pytest.mark.parametrize(
    "fields",
    [
        *({"kind": k} for k in ("preference", "decision", "architecture", "credential", "turn")),
        *({"kind": k} for k in ("chunk", "capsule", "todo", "bug", "intent")),
        {"is_pinned": True},
        {"is_held": True},
        {"importance": 4},
        {"seen_at": NOW - DAY_MS},
        {"changed_at": NOW - DAY_MS},
        {"written_at": None},
    ],
    ids=str,
)
def test_what_is_never_decayed_or_condensed(fields):
    old = notes(*BILLING, days=5000, importance=1)
    assert verbs(old) == ["condense"]
    assert verbs(old, steps=("decay",)) == ["archive"] * len(old)
    assert verbs([replace(note, **fields) for note in old]) == []


def test_an_ordinary_memory_is_condensed_late_and_never_decays():
    assert verbs(notes(*BILLING, days=179)) == []
    assert verbs(notes(*BILLING, days=180)) == ["condense"]
    assert verbs(notes(*BILLING, days=200, uses=1)) == []
    assert verbs(notes(BILLING[0], days=5000)) == []
    assert verbs(notes("ls -la", days=5000, kind="snippet", importance=2)) == []


@pytest.mark.parametrize(
    ("text", "has_expired"),
    [
        ("Offer the discount, valid until 2026-06-14", True),
        ("Offer the discount, valid until 2026-06-15", False),
        ("I will send the report by June 3", True),
        ("Draft by 2026-06-01, and the final text is due 2026-07-01", False),
        ("提醒小王交房租，有效期至 2026-06-01", True),
        ("打算在2026年6月1日之前完成迁移", True),
        ("提醒小王交房租，有效期至 2027-06-01", False),
        ("Plan to revisit what we did on 2026-05-03", False),
        ("We will not deploy until 2026-06-01", False),
        ("Keep the banner, valid until whenever", False),
    ],
)
def test_dated_intents(text, has_expired):
    assert verbs(notes(text, days=30, kind="intent")) == ["archive"] * has_expired
    assert verbs(notes(text, days=30, kind="fact")) == []


def test_expiry_spares_what_was_restored_after_its_end():
    [note] = notes("The freeze is on", days=9, expires_at=NOW - 2 * DAY_MS)
    assert verbs([note]) == ["archive"]
    assert verbs([replace(note, changed_at=NOW - DAY_MS)]) == []
    assert verbs([note], is_unattended=True) == []


@pytest.mark.parametrize(
    "pair",
    [
        ("The staging server runs Debian.", "staging server  runs debian"),
        ("测试服务器在上海。", "测试服务器在上海"),
        ("Сервер стоит в Казани", "сервер стоит в Казани!"),
    ],
)
def test_the_same_words_are_merged_into_the_weightier(pair):
    plain, weighty = notes(*pair)
    [action] = plan([plain, replace(weighty, importance=5)], is_unattended=True)
    assert (action.verb, action.ids, action.into) == ("merge", ["n0"], "n1")


@pytest.mark.parametrize(
    "pair",
    [
        ("staging listens on 8081", "staging listens on 8082"),
        ("enable retries", "never enable retries"),
        ("alert when depth > 5", "alert when depth < 5"),
        ("the offset is -1", "the offset is 1"),
        ("the timeout is 1.5 s", "the timeout is 15 s"),
        ("checkout calls inventory", "inventory calls checkout"),
        ("run migrations before the deploy", "run migrations after the deploy"),
        ("workers must restart nightly", "workers can restart nightly"),
        ("data is in /srv/Data", "data is in /srv/data"),
        ("we write it in C", "we write it in C++"),
        ("we went with plan A", "we went with plan"),
        (
            "the nightly job copies every customer table into the warehouse bucket",
            "Bob wrongly said the nightly job copies every customer table into warehouse bucket",
        ),
        ("缓存已启用", "缓存没启用"),
        (
            "the nightly job copies every customer table into the warehouse bucket",
            "the nightly job never copies every customer table into the warehouse bucket",
        ),
    ],
)
def test_what_only_looks_the_same_is_left(pair):
    assert verbs(notes(*pair)) == []


def test_the_same_words_in_other_circumstances_are_left():
    one, other = notes("The queue was drained yesterday", "the queue was drained yesterday")
    assert verbs([one, other]) == ["merge"]
    for fields in ({"written_at": NOW - 9 * DAY_MS}, {"scope": "b"}, {"qualifier": "2024"}):
        assert verbs([one, replace(other, **fields)]) == []
    assert verbs([replace(one, key="a"), replace(other, key="b")]) == []
    assert (
        plans.plan(Corpus(notes=[one, other], apart={frozenset(["n0", "n1"])}), Rules(now=NOW))
        == []
    )


def test_a_near_repeat_is_merged_only_where_someone_has_asked():
    text = "The nightly job copies every customer table into the warehouse bucket"
    pair = notes(text, text.replace("nightly", "nightly export"))
    [action] = plan(pair)
    assert (action.ids, action.into) == (["n0"], "n1")
    assert verbs(pair, is_unattended=True) == []


def test_capsules_keep_to_a_topic_and_a_scope():
    old = {"days": 70, "importance": 2}
    given = notes(*BILLING, **old) + notes(*GARDEN, prefix="g", **old)
    given += notes("The kettle is on the third floor", prefix="k", **old)
    given += notes(*BILLING[:2], prefix="other", scope="other", **old)
    groups = {action.ids[0][0]: action for action in plan(given)}
    assert {start: len(action.ids) for start, action in groups.items()} == {"n": 10, "g": 5}
    assert (groups["n"].topic, groups["g"].topic) == ("billing", "花园")
    assert plan(random.Random(1).sample(given, len(given))) == plan(given)


def test_notes_without_a_topic_wait_for_one_and_then_share_a_capsule():
    strays = [" ".join(f"{letter}word{n}" for n in range(30)) for letter in "abcd"]
    assert verbs(notes(*strays, days=119, importance=1)) == []
    [action] = plan(notes(*strays, days=120, importance=1))
    assert (action.topic, len(action.ids)) == ("various topics", 4)


def test_a_capsule_grows_until_it_is_full():
    capsule = Note(id="c", text="…", kind="capsule", topic="billing", holds=48)
    [action] = plan([capsule, *notes(*BILLING[:3], days=70, importance=2)])
    assert (action.into, len(action.ids)) == ("c", 2)


@pytest.mark.parametrize(
    "texts",
    [
        BILLING,
        GARDEN,
        [f"{text} Run {number}." for number in range(5) for text in BILLING],
        ["billing " + "very long " * 4000] * 3,
        [f"billing ran {number}" for number in range(50)],
    ],
    ids=["few", "chinese", "many", "long", "short"],
)
def test_a_capsule_has_100_to_200_tokens(texts):
    assert 100 <= budget.tokens(summary.write("billing", notes(*texts))) <= 200


RECENT = [
    *notes("The flaky upload test failed on the slow runner", days=3, prefix="a"),
    *notes("The flaky upload test failed on a slow runner once more", days=1, prefix="b"),
    *notes("Lunch was noodles", prefix="c"),
    *notes("We chose the upload service", kind="decision", prefix="d"),
]


def test_a_recurring_theme_is_promoted():
    for picks in (None, [Pick("b0", "flaky uploads")], [Pick("b0", "CI", ["a0"])]):
        [action] = themes.plan(RECENT, picks)
        assert (action.verb, action.ids, action.importance) == ("promote", ["b0"], 4)


@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        (Pick("c0", "noodles"), "seen only once"),
        (Pick("c0", "flaky uploads"), "seen only once"),
        (Pick("c0", "noodles", ["a0"]), "seen only once"),
        (Pick("a0", "flaky", ["a0"]), "seen only once"),
        (Pick("b0", "flaky"), "again"),
        (Pick("d0", "upload"), "not among"),
        (Pick("a0", " "), "needs a theme"),
    ],
)
def test_one_bad_item_voids_an_agents_plan(bad, problem):
    with pytest.raises(MemwellError, match=f"item 2 .*{problem}"):
        themes.plan(RECENT, [Pick("b0", "flaky uploads"), bad])


def test_the_status_gate():
    def status(count, *batches, size=10):
        waiting = [Turn(str(number), "user", "x" * size, 0) for number in range(count)]
        verdict = backlog.status(waiting, batches, NOW, force=False)
        return verdict.status, len(verdict.turns)

    def finished(hours, has_more=False):
        return Batch("b", [], [], 0, has_more, NOW - hours * HOUR)

    assert status(0) == status(9) == status(30, finished(5)) == ("skip", 0)
    assert status(10) == status(10, finished(6)) == ("work", 10)
    assert status(61, finished(1)) == ("work", 60)
    assert status(1, finished(1, has_more=True)) == status(3, size=9000) == ("work", 1)
    assert status(20, Batch("b", [], [], NOW - HOUR // 4, False, None)) == ("busy", 0)
    assert status(20, Batch("b", [], [], NOW - HOUR, False, None)) == ("work", 20)


def test_diagnosis_finds_what_no_write_has_checked():
    given = notes("staging listens on 8081", "staging listens on 8082", "word " * 2000)
    given += notes("Keep the banner, valid until whenever", kind="intent", prefix="i", days=400)
    found = diagnosis.diagnose("p", Corpus(notes=given, broken_links=["l"]), Rules(now=NOW), {})
    assert [(f.severity, f.code, f.evidence) for f in found.findings] == [
        ("high", "broken_links", ["l"]),
        ("medium", "conflicts", ["n0 n1"]),
        ("medium", "oversized", ["n2"]),
        ("medium", "bad_deadline", ["i0"]),
    ]
    assert found.summary.by_age == {"under a week": 3, "a year or more": 1}
