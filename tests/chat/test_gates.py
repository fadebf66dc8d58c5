"""The eight gates, as pure functions."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

from memwell import MemwellError
from memwell.gate import Gate, GroupState, Message, Policy, screen

NOW = datetime(2026, 1, 8, 12, tzinfo=UTC)
ASKED = "Does anyone know when the hall opens?"


def veto(text=ASKED, state=None, now=NOW, policy=None, **message):
    policy = Policy.of(names=["Mem", "小忆", "U42"], **policy or {})
    last = screen(Message(text, **message), policy, state or GroupState(), now)[-1]
    return None if last.passed else last.gate


def ago(seconds):
    return NOW.timestamp() - seconds


def passing_share(text=ASKED, **scene):
    minutes = [NOW + timedelta(minutes=n) for n in range(1000)]
    return sum(veto(text, now=now, **scene) is None for now in minutes) / len(minutes)


def test_the_trace_has_every_gate_up_to_the_first_veto():
    def names(policy):
        return " ".join(check.gate for check in screen(Message(ASKED), policy, GroupState(), NOW))

    assert names(Policy()) == "enabled addressee hush daily_cap interval same_topic throttle chance"
    assert names(Policy(daily_cap=0)) == "enabled addressee hush daily_cap"
    assert names(Policy.of("project")) == "enabled"


@pytest.mark.parametrize(
    ("gate", "texts"),
    [
        (
            "addressee",
            ["@bob lunch?", " ＠小王 吃饭吗", "<@U7> hi", "> old\nagreed", "@Memphis hi"],
        ),
        ("addressee", ["[CQ:reply,id=3]对", "回复 小王：好", "Re: the hall", "[CQ:at,qq=7] 在吗"]),
        ("hush", ["Bot, don’t butt in", "stay out of this", "please don't reply.", "SHUT UP"]),
        ("hush", ["别插嘴", "机器人不要说话", "没问你", "do not interrupt us", "bot, be quiet"]),
        (None, ["@here who has the key?", "@全体成员 几点开门", "mail me at a@mem.example"]),
        (None, ["why don't the servers reply?", "they don't reply.", "it will be quiet there"]),
        (None, ["don't interrupt the backup, right?", ">5 people are coming", ""]),
    ],
)
def test_wording(gate, texts):
    assert [veto(text) for text in texts] == [gate] * len(texts)


def test_an_addressee_vetoes_only_if_it_is_stated_and_sure():
    sure = {"policy": {"odds": 1}}
    assert veto(addressee="bob", confidence=0.7, **sure) == "addressee"
    assert veto(quoted="The hall is shut", **sure) == "addressee"
    assert veto(addressee="bob", confidence=0.69, **sure) is None
    assert veto(addressee="bob", inferred=True, **sure) is None
    assert veto(quoted="I said so", addressee="mem", inferred=True, **sure) is None


@pytest.mark.parametrize(
    "message",
    [
        {"text": "shut up", "direct": True},
        {"text": "what do you think, @mem?"},
        {"text": "Mem, when does it open?"},
        {"text": "@小忆几点开门"},
        {"text": "<@U42> hello"},
        {"text": "really?", "addressee": "Mem", "quoted": "It opens at 9"},
    ],
)
def test_a_direct_message_skips_every_gate(message):
    assert veto(policy={"enabled": False}) == "enabled"
    assert veto(policy={"enabled": False, "daily_cap": 0}, **message) is None


def test_the_cap_counts_the_clocks_own_day():
    full = GroupState(day="2026-01-08", remarks=30)
    assert veto(state=full) == "daily_cap"
    assert veto(state=full, now=NOW.astimezone(timezone(timedelta(hours=13)))) is None


def test_waits_end_and_zero_turns_them_off():
    topic = Message("does ANYONE know, when the hall opens").topic
    for gate, state in {
        "interval": lambda at: GroupState(remarked_at=at),
        "same_topic": lambda at: GroupState(topics={topic: at}),
        "throttle": lambda at: GroupState(consulted_at=at),
    }.items():
        policy = {f"{gate}_s": 100}
        found = [veto(state=state(ago(s)), policy=policy) for s in (99, 100, -2, -86_400)]
        assert found == [gate, None, gate, None]
        assert veto(state=state(ago(1)), policy={f"{gate}_s": 0}) is None
    assert screen(Message(ASKED), Policy(), GroupState(remarked_at=ago(15)), NOW)[-1].wait_s == 45


def test_a_guess_at_another_addressee_lowers_the_odds():
    assert passing_share() == 1
    for confidence, odds in ((0.9, 0.25), (0.6, 0.4), (0.5, 1)):
        share = passing_share(addressee="bob", inferred=True, confidence=confidence)
        assert share == pytest.approx(odds, abs=0.05)


def test_the_dice_go_by_cue_eagerness_and_the_agents_share():
    dice = {"judge_decides": False, "eagerness": 10}
    assert passing_share(policy=dice) == pytest.approx(0.55, abs=0.05)
    assert passing_share("几点开门呢", policy=dice) == pytest.approx(0.35, abs=0.05)
    assert passing_share("The hall is blue.", policy=dice) == 0
    guessed = passing_share(policy=dice, addressee="bob", inferred=True)
    assert guessed == pytest.approx(0.55 / 4, abs=0.05)
    talkative = GroupState(recent=[True] * 11 + [False] * 19)
    assert passing_share(policy=dice, state=talkative) == 0
    assert passing_share(policy=dice | {"minds_share": False}, state=talkative) > 0.5


def test_what_is_chosen_beats_the_profile_and_a_bad_choice_is_named():
    assert Policy.of("project", enabled=True, daily_cap=None) == Policy(
        daily_cap=5, interval_s=600, throttle_s=40
    )
    assert Policy.of("both") == Policy.of("chat") == Policy()
    for build, named in (
        (lambda: Policy.of(daily=3), "daily"),
        (lambda: Policy.of("party"), "party"),
        (lambda: Gate(policy=Policy(throttle_s=-1)), "throttle_s"),
        (lambda: Gate(policy=Policy(names="Mem")), "names"),
    ):
        with pytest.raises(MemwellError, match=named):
            build()
