"""Rule files and agents' own notes are followed, and imported by hand, as their files change."""

import json
import os
import shutil
from contextlib import closing
from functools import partial

import pytest

from memwell import MemwellError
from memwell_daemon import ledger
from memwell_daemon.capture import notes
from memwell_daemon.core.records import Fields, derived_id
from memwell_daemon.importers.formats.conversion import fingerprint
from memwell_daemon.store.database import Database
from tests.capture.following import (
    FEEDBACK,
    HANDBOOK,
    PNPM,
    REAL,
    TABS,
    brief,
    claudes_folder,
    faults,
    forget,
    imported,
    stored,
    whole,
    write,
)
from tests.support.sandbox import eventually

pytestmark = pytest.mark.usefixtures("patient")


def test_every_clients_rule_file_is_followed_and_named(box, shop):
    names = """CLAUDE.md CLAUDE.local.md .claude/CLAUDE.md .claude/rules/a/b.md AGENTS.md GEMINI.md
        .cursorrules .cursor/rules/a.mdc .clinerules/a.md .windsurfrules .windsurf/rules/a.md
        .github/copilot-instructions.md .github/instructions/a.instructions.md api/AGENTS.md
        memory-bank/projectbrief.md""".split()  # noqa: SIM905
    for number, name in enumerate([*names, "README.md", "node_modules/x/AGENTS.md"]):
        write(shop / name, f"Keep rule number {number}.")
    found = stored(box, shop)
    assert {text: hit["review"] for text, hit in found.items()} == {
        f"Keep rule number {number}.": [f"text of {name}"] for number, name in enumerate(names)
    }
    assert whole(box, found["Keep rule number 13."])["files"] == ["api/**"]


def test_a_note_appears_changes_and_goes_by_itself(box, shop, monkeypatch):
    monkeypatch.setattr(notes, "TICK_S", 0.05)
    brief(box, shop)

    def becomes(*texts):
        query = """SELECT data ->> 'content' FROM revisions JOIN changes USING (seq)
            WHERE state = 'active' AND replaced_at IS NULL"""
        eventually(lambda: {text for (text,) in box.query(query)} == set(texts))

    rules = write(shop / "AGENTS.md", PNPM, TABS)
    note = write(claudes_folder(box, shop) / "feedback_testing.md", FEEDBACK)
    becomes(PNPM, TABS, REAL)
    write(rules, PNPM.replace("pnpm", "yarn"))
    write(note, FEEDBACK.replace("real database,", "real Postgres,"))
    becomes(PNPM.replace("pnpm", "yarn"), REAL.replace("database", "Postgres"))
    rules.unlink()
    shutil.rmtree(note.parent)
    becomes()


def test_an_edited_rule_replaces_the_old_one_and_a_branch_brings_that_back(box, shop):
    rules, edited = write(shop / "CLAUDE.md", PNPM, TABS), PNPM.replace("pnpm", "yarn")
    before = stored(box, shop)
    write(rules, TABS, edited)
    after = stored(box, shop)
    assert (after.keys(), after[TABS]) == ({TABS, edited}, before[TABS])
    assert whole(box, before[PNPM])["superseded_by"] == after[edited]["id"]
    write(rules, PNPM, TABS)
    assert stored(box, shop) == before
    assert whole(box, after[edited])["superseded_by"] == before[PNPM]["id"]


def test_a_rule_is_a_later_note_only_to_those_that_its_file_had_before(box, shop):
    web, admin = "The web app listens on port 3000.", "The admin app now listens on port 3001."
    rules = write(shop / "CLAUDE.md", web, admin)
    os.utime(rules, (10**9, 10**9))
    assert "later" not in whole(box, stored(box, shop)[web])
    write(rules, web, admin, moved := "The web app now listens on port 3100.")
    found = stored(box, shop)
    assert [hit["id"] for hit in whole(box, found[web])["later"]] == [found[moved]["id"]]


def test_a_file_caught_in_the_middle_of_saving_keeps_its_rules(box, shop, monkeypatch):
    rules, edited = write(shop / "CLAUDE.md", PNPM), PNPM.replace("pnpm", "yarn")
    before = stored(box, shop)
    monkeypatch.setattr(notes, "SETTLED_NS", 10**12)
    write(rules)
    assert stored(box, shop) == before
    write(rules, edited)
    after = stored(box, shop)
    assert whole(box, before[PNPM])["superseded_by"] == after[edited]["id"]
    write(rules)
    monkeypatch.setattr(notes, "SETTLED_NS", 0)
    assert stored(box, shop) == {}


def test_an_edit_of_claude_codes_note_is_its_next_revision(box, shop):
    note = write(claudes_folder(box, shop) / "feedback_testing.md", FEEDBACK)
    write(note.with_name("MEMORY.md"), "[Testing](feedback_testing.md) - real database", TABS)
    before = stored(box, shop)
    assert (before.keys(), before[REAL]["kind"]) == ({REAL, TABS}, "preference")
    write(note, FEEDBACK + "\n**Why:** mocks hid a fault.\n")
    after = stored(box, shop)[f"{REAL}\n\n**Why:** mocks hid a fault."]
    assert (after["id"], after["revision"]) == (before[REAL]["id"], 2)


def test_importing_an_edited_file_again_does_as_following_does(box, tmp_path):
    rules = write(tmp_path / "loose" / "CLAUDE.md", PNPM, TABS)
    assert imported(box, rules)["created"] == 2
    write(rules, edited := PNPM.replace("pnpm", "yarn"), REAL)
    assert imported(box, rules, dry_run=True)["removed"] == 1
    assert stored(box, "demo").keys() == {PNPM, TABS}
    done = imported(box, rules)
    assert (done["created"], done["removed"]) == (2, 1)
    rules.unlink()  # it was only imported, so its notes stay
    assert stored(box, "demo").keys() == {edited, REAL}
    imported(box, write(rules))
    assert stored(box, "demo") == {}


@pytest.mark.parametrize("action", ["erase", "archive"])
def test_a_forgotten_note_does_not_return(box, shop, action):
    rules = write(shop / "CLAUDE.md", PNPM, TABS)
    note = write(claudes_folder(box, shop) / "feedback_testing.md", FEEDBACK)
    found = stored(box, shop)
    forget(box, found[PNPM], action)
    forget(box, found[REAL], action)
    write(rules, TABS)
    assert stored(box, shop).keys() == {TABS}
    write(rules, f"# New heading\n\n* {PNPM}\n* Deploy on Tuesdays.\n")
    write(shop / "AGENTS.md", PNPM)
    write(note, FEEDBACK + "\nThis line is new.\n")
    imported(box, rules)
    imported(box, note.parent)
    box.restart()
    assert stored(box, shop).keys() == {"Deploy on Tuesdays."}
    assert action == "archive" or not box.files_holding("never with npm")


def test_an_erased_rule_does_not_return_with_a_line_that_joins_it(box, shop):
    rules = write(shop / ".cursorrules", f"{PNPM}\n")
    forget(box, stored(box, shop)[PNPM], "erase")
    for text in (f"{PNPM}\n{TABS}\n\n{REAL}\n", f"{REAL}\n\n{TABS}\n{PNPM}\n"):
        write(rules, text)
        assert stored(box, shop).keys() == {REAL}


@pytest.mark.parametrize("action", ["erase", "archive"])
def test_a_forgotten_rule_does_not_return_with_other_punctuation(box, shop, action):
    said = "Write the drivers in C, never in Go"
    rules = write(shop / "AGENTS.md", said)
    forget(box, stored(box, shop)[said], action)
    for edited in (f"{said}.", "write the drivers in `C` — **NEVER** in Go!"):
        write(rules, edited, TABS)
        assert stored(box, shop).keys() == {TABS}
    write(rules, other := said.replace("C", "C++"))
    assert stored(box, shop).keys() == {other}


def test_an_erased_rule_does_not_return_in_its_earlier_punctuation(box, shop):
    rules = write(shop / "AGENTS.md", PNPM)
    stored(box, shop)
    write(rules, edited := PNPM.rstrip("."))
    forget(box, stored(box, shop)[edited], "erase")
    write(rules, PNPM, TABS)
    assert stored(box, shop).keys() == {TABS}


def test_a_note_that_repeats_a_memory_is_neither_stored_nor_let_in_by_its_erasure(box, shop):
    with box.client(shop) as client:
        own = client.remember(PNPM, origin="user")
    rules = write(shop / "AGENTS.md", PNPM)
    assert [hit["id"] for hit in stored(box, shop).values()] == [own["id"]]
    forget(box, own, "erase")
    write(rules, PNPM, PNPM.rstrip("."), TABS)
    assert stored(box, shop).keys() == {TABS}


def test_what_someone_remembers_or_rewrites_outlasts_the_file(box, shop):
    rules = write(shop / "AGENTS.md", PNPM, TABS)
    found = stored(box, shop)
    with box.client(shop) as client:
        own = client.remember(PNPM, origin="user")
        client.call("revise", {"id": found[TABS]["id"], "content": "Indent with two spaces."})
    write(rules, TABS)
    assert stored(box, shop).keys() == {PNPM, "Indent with two spaces."}
    rules.unlink()
    after = stored(box, shop)
    assert (after[PNPM]["id"], after["Indent with two spaces."].get("review")) == (own["id"], None)


def test_rules_that_format_1_imported_are_taken_over_without_doubles(box, shop):
    brief(box, shop)
    [(project,)] = box.query("SELECT id FROM projects WHERE name = 'shop'")
    box.stop()
    with closing(Database(box.home.database, 1)) as database:
        for text in (PNPM, TABS):
            old = Fields(
                content=text, project=project, kind="bug", origin="user", tags=["instructions"]
            )
            id = derived_id(project, f"instructions:{fingerprint(text)}")
            record = partial(ledger.record, subject=None, event=old, author="memctl", id=id)
            database.write(record).result()
    write(shop / "CLAUDE.md", PNPM, edited := TABS.replace("tabs", "spaces"))
    found = stored(box, shop)
    assert found.keys() == {PNPM, edited}
    taken = whole(box, found[PNPM])
    assert (taken["revision"], taken["origin"], taken["from_file"]) == (2, "agent", "CLAUDE.md")
    assert taken["kind"] in ("preference", "pattern")


def test_a_link_is_followed_only_to_a_text_inside_the_project(box, shop):
    outside = write(box.folder / "outside/notes.md", "The safe is behind the painting.")
    write(shop / ".env", "The cellar is unlocked.")
    rules = write(shop / "AGENTS.md", PNPM)
    assert stored(box, shop).keys() == {PNPM}
    rules.unlink()
    rules.symlink_to(outside)
    (shop / "CLAUDE.md").symlink_to(".env")
    (shop / ".clinerules").symlink_to(outside.parent)
    (shop / ".cursorrules").symlink_to(".cursorrules")
    os.mkfifo(shop / "GEMINI.md")
    assert stored(box, shop) == {}
    with pytest.raises(MemwellError, match="Nothing could be read"):
        imported(box, shop)
    assert not box.files_holding("painting")


def test_a_comment_that_opens_within_a_line_is_left_out(box, shop):
    code = "Mark generated parts with `<!-- generated -->`."
    hidden = "<!-- hush\n- hush hush\n\nhush -->"
    write(shop / "AGENTS.md", f"{PNPM} <!-- hush -->", "<!-- hush -->", code, f"{TABS} {hidden}")
    write(claudes_folder(box, shop) / "feedback_testing.md", f"{FEEDBACK.rstrip()} {hidden}\n")
    assert stored(box, shop).keys() == {PNPM, code, TABS, REAL}
    assert not box.files_holding("hush")


def test_a_rule_that_was_stored_with_its_comment_is_mended_in_place(box, shop, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("memwell_daemon.importers.notes.rules.cleaned", list)
        rules = write(shop / "AGENTS.md", *(f"{rule} <!-- why -->" for rule in (PNPM, TABS)))
        before = stored(box, shop)
    forget(box, before[f"{TABS} <!-- why -->"], "erase")
    imported(box, rules)
    after = {text: hit["id"] for text, hit in stored(box, shop).items()}
    assert after == {PNPM: before[f"{PNPM} <!-- why -->"]["id"]}


def test_a_secret_is_known_by_a_name_in_the_rule_before_it(box, shop):
    write(shop / "CLAUDE.md", "Password:", secret := "Hq7Zp2Lx9Vt4Mn8Kc3Rd", TABS)
    assert stored(box, shop).keys() == {"Password:", "[redacted:password]", TABS}
    assert not box.files_holding(secret)


def test_secrets_and_private_parts_are_left_out(box, shop):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    write(shop / "CLAUDE.md", f"- Push with {token}\n\n<private>\n\n- Ana is ill\n\n</private>\n")
    [text] = stored(box, shop)
    assert text.startswith("Push with [redacted")
    assert not box.files_holding(token) + box.files_holding("Ana is ill")


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("word " * 60_000 + "\n", "over 256 KiB"),
        ("".join(f"- Rule {n}\n" for n in range(1001)), "over 1000 notes"),
        (f"<!-- to do\n\n- {PNPM}\n", "Line 1: No `-->` closes this"),
    ],
    ids=["huge", "many", "unclosed"],
)
def test_a_file_that_cannot_be_read_keeps_its_notes_and_status_says_why(box, shop, text, fault):
    rules = write(shop / "CLAUDE.md", PNPM)
    stored(box, shop)
    write(rules, text)
    write(shop / "AGENTS.md", TABS)
    assert stored(box, shop).keys() == {PNPM, TABS}
    assert [fault in message and str(rules) in message for message in faults(box)] == [True]
    write(rules, REAL)
    assert (stored(box, shop).keys(), faults(box)) == ({REAL, TABS}, [])


@pytest.mark.parametrize("switch", ["follow", "name", "folder"])
def test_following_can_be_switched_off(box, shop, switch):
    listed = json.dumps(["shop" if switch == "name" else str(shop)])
    box.set(**{"hooks_follow": "false"} if switch == "follow" else {"hooks_capture_except": listed})
    write(shop / "CLAUDE.md", PNPM)
    write(claudes_folder(box, shop) / "feedback_testing.md", FEEDBACK)
    write(box.user_home / ".codex/memories/MEMORY.md", HANDBOOK.format(shop))
    write((yard := box.repository("yard")) / "CLAUDE.md", TABS)
    assert stored(box, shop) == stored(box, "shop") == {}
    assert list(stored(box, yard)) == [TABS] * (switch != "follow")
    imported(box, box.user_home, format="agents")
    assert len(stored(box, shop)) == 2 * (switch == "follow")


def test_following_writes_to_no_file_and_nothing_at_all_while_they_stand(box, shop, monkeypatch):
    monkeypatch.setattr(notes, "TICK_S", 0.01)
    monkeypatch.setattr(notes, "SETTLED_NS", 0)
    write(shop / "CLAUDE.md", PNPM)
    write(claudes_folder(box, shop) / "feedback_testing.md", FEEDBACK)

    def on_disk():
        paths = [*shop.rglob("*"), *(box.user_home / ".claude").rglob("*")]
        return {path: path.stat().st_mtime_ns for path in paths}

    before = on_disk()
    assert len(stored(box, shop)) == 2
    looks, version, reads = [], notes._version, []
    monkeypatch.setattr(notes, "_version", lambda path: looks.append(path) or version(path))
    monkeypatch.setattr(notes, "_read", lambda *given: reads.append(given) or [])
    eventually(lambda: len(looks) > 10)
    assert (reads, on_disk()) == ([], before)
    monkeypatch.undo()
    log = box.query("SELECT count(*) FROM changes WHERE action IN ('revise', 'archive')")
    box.restart()
    stored(box, shop)
    assert box.query("SELECT count(*) FROM changes WHERE action IN ('revise', 'archive')") == log


def test_a_search_in_an_unknown_folder_creates_no_project(box, shop):
    write(shop / "CLAUDE.md", PNPM)
    with box.client(shop) as client:
        client.search("pnpm")
    brief(box, "demo")
    assert box.query("SELECT name FROM projects WHERE name = 'shop'") == []


def test_a_long_file_leaves_the_brief_room_for_what_was_stored(box, shop):
    with box.client(shop) as client:
        client.remember("I prefer short commit messages.", kind="preference")
    write(shop / "AGENTS.md", *(f"I prefer shelf {n} for the crates." for n in range(100)))
    told = brief(box, shop)
    assert "short commit messages" in told
    assert "From rule and note files:" in told


def test_import_agents_reads_the_agents_own_notes(box, shop):
    odd = box.repository("my_shop.v2")
    note = write(claudes_folder(box, odd) / "feedback_testing.md", FEEDBACK)
    write(claudes_folder(box, "/nowhere/mill") / "a.md", TABS)
    write(box.user_home / ".codex/memories/MEMORY.md", HANDBOOK.format(shop))
    box.set(hooks_follow="false")
    done = imported(box, box.user_home, format="agents")
    assert (done["created"], done["skipped"]) == (3, {"notes about a folder that is gone": 1})
    assert stored(box, odd).keys() == {REAL}
    assert stored(box, shop).keys() == {"Show prices with their tax included"}
    note.unlink()
    assert imported(box, box.user_home, format="agents")["removed"] == 1


@pytest.mark.parametrize(
    ("name", "given"),
    [
        (".cursorrules", ".cursorrules"),
        (".clinerules", ".clinerules"),
        (".windsurfrules", ".windsurfrules"),
        ("style.mdc", "style.mdc"),
        (".cursor/rules/style.mdc", ".cursor/rules"),
        ("memory-bank/projectbrief.md", "memory-bank"),
        ("memory/MEMORY.md", "memory"),
        ("CLAUDE.md", "."),
    ],
)
def test_a_rule_file_is_imported_as_rules_that_the_brief_shows(box, shop, name, given):
    rules = ["Install with pnpm, never npm.", "Run the tests before each commit."]
    box.set(hooks_follow="false")
    write(shop / name, *rules)
    assert box.memctl("import", given, cwd=shop).returncode == 0
    found = stored(box, shop)
    assert found.keys() == set(rules)
    assert {hit["kind"] for hit in found.values()} <= {"preference", "pattern"}
    assert all(rule in brief(box, shop) for rule in rules)
    write(shop / name, rules[0])
    assert box.memctl("import", given, cwd=shop).returncode == 0
    assert list(stored(box, shop)) == rules[:1]


def test_a_page_about_agents_in_an_imported_folder_stays_a_document(box, shop):
    write(shop / "docs/agents.md", TABS)
    imported(box, shop)
    assert box.query("SELECT kind FROM revisions") == [("chunk",)]


def test_patrol_leaves_a_followed_note_to_its_file(box, shop):
    rules = write(shop / "AGENTS.md", "TODO: list the owners.", "Goal: sell the yard by June 3.")
    os.utime(rules, (1.6e9, 1.6e9))
    ids = [hit["id"] for hit in stored(box, shop).values()]
    with box.client(shop) as client:
        own = client.remember("Goal: sell the mill by June 3.", observed_at="2020-09-13")
        plan = json.dumps(client.call("patrol", {}))
    assert [id in plan for id in (own["id"], *ids)] == [True, False, False]


@pytest.mark.parametrize(
    "front",
    [
        "description: Style: ours\nglobs: *.{ts,tsx}, src/**\nalwaysApply: false",
        'globs: ["*.{ts,tsx}", "src/**"]',
        'paths:\n  - "*.{ts,tsx}"\n  - src/**',
        "applyTo: '*.{ts,tsx},src/**'",
    ],
)
def test_a_rules_globs_become_its_files(box, shop, front):
    write(shop / ".cursor/rules/style.mdc", f"---\n{front}\n---\n{TABS}\n")
    assert whole(box, stored(box, shop)[TABS])["files"] == ["*.{ts,tsx}", "src/**"]
