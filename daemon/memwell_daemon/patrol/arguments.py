"""What can be asked of patrol, in Memwell's store and in another program's."""

from typing import Annotated, Any, Literal

import msgspec

from memwell.errors import invalid
from memwell_daemon.core import settings
from memwell_daemon.core.arguments import about, parse_json
from memwell_daemon.memories.arguments import Name
from memwell_daemon.patrol.actions import USUAL_STEPS, Rules, Step
from memwell_daemon.patrol.planners import themes
from memwell_daemon.patrol.planners.themes import Pick
from memwell_daemon.text.times import now_ms, parse_ms

MOST_LISTED = 20_000

Projects = Annotated[str, about("Default: every project")]
Now = Annotated[str, about("Judge ages as of this time")]


class Patrol(msgspec.Struct, kw_only=True):
    action: Annotated[
        Literal["plan", "apply", "undo", "runs", "themes", "compact"],
        about("Default: plan, which writes nothing. themes lists what may be consolidated"),
    ] = "plan"
    project: Projects | None = None
    steps: Annotated[list[Step], about("Default: all but themes")] | None = None
    themes: Annotated[
        Any, about('JSON: [{"id", "theme", "also": [ids]}], for recurring themes')
    ] = None
    only: Annotated[list[Name], about("Apply just these fingerprints of a plan")] | None = None
    run: Annotated[Name, about("For undo and runs: an id, or last")] | None = None
    now: Now | None = None
    limit: Annotated[int, about("Items to list", ge=0, le=MOST_LISTED)] = 20

    def picks(self) -> list[Pick] | None:
        """Parses the agent's plan of themes, if one was given."""
        if self.themes is None:
            return None
        is_text = isinstance(self.themes, str)
        return themes.parse(parse_json("themes", self.themes) if is_text else self.themes)

    def rules(self, chosen: settings.Patrol) -> Rules:
        """Makes the rules for the steps that were asked for."""
        steps: list[Step] = list(self.steps or (USUAL_STEPS if self.themes is None else ()))
        if self.themes is not None and "themes" not in steps:
            steps.append("themes")
        return msgspec.structs.replace(rules_of(chosen, self.now), steps=tuple(steps))

    def named_run(self) -> str:
        """Gives `run`, which is required here."""
        if not self.run:
            raise invalid("run", "is required", "Pass a run's id, or last.")
        return self.run


class Diagnose(msgspec.Struct, kw_only=True):
    project: Projects | None = None
    now: Now | None = None


class Distil(msgspec.Struct, kw_only=True):
    action: Literal["status", "finish"] = "status"
    project: str | None = None
    force: Annotated[bool, about("Take a batch even if few wait, or one is out")] = False
    batch: Annotated[Name, about("For finish")] | None = None
    memories: (
        Annotated[list[Name], about("For finish: the ids written, or none", max_length=1000)] | None
    ) = None

    def finished(self) -> tuple[str, list[str]]:
        """Gives the batch to finish, and the ids of the memories that were made of it."""
        if not self.batch:
            raise invalid("batch", "is required", "Pass the id that the status gave.")
        if self.memories is None:
            raise invalid("memories", "is required", "List what you wrote, or say none.")
        return self.batch.strip().lower(), [] if self.memories == ["none"] else self.memories


def rules_of(chosen: settings.Patrol, now: str | None = None) -> Rules:
    """Makes the planners' rules from the settings."""
    return Rules(
        now=parse_ms("now", now) or now_ms(),
        condense_days=chosen.condense_days,
        decay_days=chosen.decay_days,
    )
