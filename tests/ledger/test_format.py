"""What the stored format promises. A default is part of it: a field that has it is left out."""

from typing import get_args

import msgspec

from memwell_daemon.backup import export
from memwell_daemon.core.records import derived_id
from memwell_daemon.ledger.events import ACTIONS, Progress, Sort

REQUIRED = ...
VALIDITY = {"confidence": None, "valid_from": None, "valid_to": None}


def required(names):
    return dict.fromkeys(names.split(), REQUIRED)


def optional(names):
    return dict.fromkeys(names.split())


PROMISED = {
    "revise": required("content")
    | {"project": "", "kind": "note", "importance": 3, "origin": "agent", "pinned": False}
    | {"tags": [], "sources": [], "files": [], "metadata": {}, "may_expire": False}
    | {"is_captured": False}
    | optional("key title observed_at expires_at review_at thread speaker private_to")
    | optional("session window branch folder from_file personal shared_from")
    | VALIDITY,
    "archive": optional("capsule"),
    "use": required("count"),
    "erase": {},
    "restore": {},
    "supersede": required("by") | optional("since"),
    "project": optional("name merged_into") | {"description": "", "aliases": [], "archived": False},
    "link": required("source relation target") | VALIDITY,
    "unlink": required("valid_to"),
    "fact": required("project subject predicate object")
    | optional("source")
    | VALIDITY
    | {"replaces": False},
    "end_fact": required("valid_to"),
    "merge": required("duplicate canonical was_active") | {"leaves": []},
    "unmerge": {},
    "feedback": required("revision signal origin") | optional("note query memory digest"),
    "session": required("project agent state started_at")
    | optional("ended_at branch window external_id task"),
    "checkpoint": required("session agent saved_at progress") | optional("branch"),
    "instruction": required("project text"),
}


def defaults(struct):
    def of(field):
        if field.required:
            return REQUIRED
        return field.default_factory() if field.default is msgspec.NODEFAULT else field.default

    fields = msgspec.structs.fields(struct) if struct else ()
    return {field.encode_name: of(field) for field in fields}


def test_each_action_has_the_promised_fields_and_defaults():
    assert {name: defaults(action.event) for name, action in ACTIONS.items()} == PROMISED
    texts = dict.fromkeys(["goal", "task", "state", "summary", "next_action"], "")
    assert defaults(Progress) == texts | {"completed": [], "pending": [], "blockers": []}


def test_every_sort_of_subject_is_in_a_projects_export():
    assert {action.sort for action in ACTIONS.values()} == {*get_args(Sort), None}
    assert set(get_args(Sort)) == set(export.SUBJECTS)


def test_every_version_derives_the_same_ids():
    """Or two stores would settle one clash with two records, and a second import would double."""
    assert derived_id("heir", "dq3m5xw2a7hke") == "qrj5if6c27p2a"
