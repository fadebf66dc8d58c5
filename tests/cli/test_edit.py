import re
import shlex

import pytest

from tests.cli.commands import error, result, text


@pytest.fixture
def editor(tmp_path):
    """Makes the environment for an editor that runs a script on the file "$2"."""
    (drafts := tmp_path / "my drafts").mkdir()

    def environment(script):
        (program := tmp_path / "my editor").write_text(script)
        command = f"sh {shlex.quote(str(program))} --wait"
        return {"VISUAL": command, "EDITOR": "false", "TMPDIR": str(drafts)}

    environment.drafts = drafts
    return environment


def current(memory, id):
    return memory.get(id)["memories"][0]


def test_an_edit_is_the_users_revision_and_leaves_no_copy(shared, memory, editor):
    id = memory.remember("Deploy on Friday", tags=["ops"])["id"]
    text(shared, "edit", id, env=editor(r'printf "%s\r\nat noon\r\n" "$(cat "$2")" > "$2"'))
    after = current(memory, id)
    assert after["content"] == "Deploy on Friday\nat noon"
    assert (after["revision"], after["origin"], after["author"]) == (2, "user", "memctl")
    assert after["tags"] == ["ops"]
    assert list(editor.drafts.iterdir()) == []


@pytest.mark.parametrize("content", ["No line end", "Two line ends\n\n", {"a": [1, "é"]}])
def test_leaving_it_as_it_was_changes_nothing(shared, memory, editor, content):
    id = memory.remember(content)["id"]
    assert text(shared, "edit", id, env=editor("true")) == "Nothing changed.\n"
    assert current(memory, id)["revision"] == 1


def test_json_stays_json(shared, memory, project, editor):
    id = memory.remember({"port": 1}, key="port")["id"]
    text(shared, "edit", "--key", "port", "-p", project, env=editor("""echo '{"port":2}' >"$2" """))
    assert current(memory, id)["content"] == {"port": 2}


def test_a_conflict_loses_neither_text(shared, memory, project, editor):
    id = memory.remember("First", key="k")["id"]
    script = f'echo Mine > "$2"; memctl add Theirs --key k -p {project} > /dev/null'
    refused = error(shared, "edit", id, env=editor(script))
    assert refused["code"] == "conflict"
    assert current(memory, id)["content"] == "Theirs"
    way_back = shlex.split(re.findall("`memctl (edit .*)`", refused["hint"])[0])
    text(shared, *way_back)
    assert current(memory, id)["content"] == "Mine"


@pytest.mark.parametrize(
    ("ending", "code"), [("", "invalid_argument"), ("exit 3", "editor_failed")]
)
def test_an_error_keeps_the_users_text(shared, memory, editor, ending, code):
    id = memory.remember({"port": 1})["id"]
    refused = error(shared, "edit", id, env=editor(f'echo "{{broken" > "$2"; {ending}'))
    [draft] = editor.drafts.glob("*/*")
    assert (refused["code"], draft.read_text()) == (code, "{broken\n")
    assert str(draft) in refused["hint"]
    assert draft.parent.stat().st_mode & 0o077 == 0
    assert current(memory, id)["revision"] == 1


def test_it_refuses_before_anything_is_typed(shared, memory, editor):
    id = memory.remember("Note")["id"]
    assert error(shared, "edit", id)["code"] == "no_editor"
    memory.forget(id)
    assert "--restore" in error(shared, "edit", id, env=editor('echo x > "$2"'))["hint"]
    assert list(editor.drafts.iterdir()) == []


def test_options_change_only_their_fields(shared, memory):
    id = memory.remember("Note", title="Old", tags=["a"], pinned=True)["id"]
    assert result(shared, "edit", id, "--tag", "", "--unpin", "-i", 5)["revision"] == 2
    after = current(memory, id)
    assert (after["tags"], after["pinned"], after["importance"]) == ([], False, 5)
    assert (after["content"], after["title"], after["origin"]) == ("Note", "Old", "agent")
