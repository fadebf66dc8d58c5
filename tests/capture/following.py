"""Rule and note files, and ways to see what has been made of them."""

import re

PNPM = "Install packages with pnpm, never with npm."
TABS = "Indent the templates with tabs."
REAL = "Integration tests must hit a real database, never mocks."
FEEDBACK = f"---\nname: Testing\ndescription: real database\ntype: feedback\n---\n{REAL}\n"
HANDBOOK = """# Task Group: Checkout page
scope: work on the checkout page
applies_to: cwd={}; reuse_rule=safe in this checkout

## Task 1: Mend the total, success

### keywords

- total, rounding

## User preferences

- Show prices with their tax included [Task 1][Task 2]

# Task Group: Another
applies_to: cwd=/nowhere/yard; reuse_rule=safe

## Reusable knowledge

- The yard's gate opens at six [Task 1]
"""


def write(path, *rules):
    path.parent.mkdir(parents=True, exist_ok=True)
    is_whole = len(rules) == 1 and "\n" in rules[0]
    path.write_text(rules[0] if is_whole else "".join(f"- {rule}\n" for rule in rules))
    return path


def claudes_folder(box, root, config=".claude"):
    return box.user_home / config / "projects" / re.sub(r"\W|_", "-", str(root)) / "memory"


def brief(box, folder, name="python", **arguments):
    with box.client(folder, name) as client:
        return client.call("recall", arguments)["text"]


def stored(box, folder):
    """The active memories by their text, once the files have been looked at."""
    brief(box, folder)
    with box.client(folder) as client:
        hits = client.search(limit=50)["results"]
    found = {hit["text"]: hit for hit in hits}
    assert len(found) == len(hits), "one is there twice"
    return found


def whole(box, hit):
    with box.client() as client:
        return client.call("get", {"ids": [hit["id"]]})["memories"][0]


def forget(box, hit, action):
    with box.client() as client:
        client.call("forget", {"ids": [hit["id"]], "action": action})


def imported(box, path, **arguments):
    with box.client() as client:
        return client.call("import", {"path": str(path), **arguments})


def faults(box):
    with box.client() as client:
        return [w["message"] for w in client.status()["warnings"] if w["code"] == "not_followed"]
