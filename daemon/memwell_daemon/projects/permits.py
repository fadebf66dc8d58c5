"""What a caller's grants come to in this store. Every question of access is answered here.

What a caller may not read does not exist for it, so it gets the same error as for a wrong name.
"""

from functools import cached_property

from memwell.errors import MemwellError
from memwell_daemon.core.access import EVERY_PROJECT, LEVELS, Identity, Level, covers
from memwell_daemon.core.records import Project
from memwell_daemon.projects import projects
from memwell_daemon.store import revisions
from memwell_daemon.store.database import Db
from memwell_daemon.text import project_names

MOST_NAMED = 5


class Permits:
    """For one visit to the database. A caller that is not confined costs no query."""

    def __init__(self, db: Db, identity: Identity) -> None:
        self._db = db
        self._elsewhere = identity.grants.get(EVERY_PROJECT)
        # The highest last, which is the one that counts where two names lead to one project.
        rising = sorted(identity.grants.items(), key=lambda grant: LEVELS.index(grant[1]))
        self._named = {name: at for name, at in rising if name != EVERY_PROJECT}

    def allows(self, project: int, level: Level = "read") -> bool:
        return covers(self._levels.get(project, self._elsewhere), level)

    def hides(self, memory: str) -> bool:
        """Tells whether this is the id of a memory that the caller may not read."""
        revision = None if self._elsewhere else revisions.current(self._db, memory)
        return revision is not None and not self.allows(revision.project)

    def allows_name(self, name: str, level: Level) -> bool:
        """Tells whether a project of this name may be made, or a project be given it."""
        named = self.granted_as(name)
        return covers(self._named[named] if named else self._elsewhere, level)

    def granted_as(self, name: str) -> str | None:
        """Gives this name as a grant of its own spells it, whether or not the project exists."""
        bare = project_names.bare(name)
        return next((n for n in reversed(self._named) if project_names.bare(n) == bare), None)

    def select(self, level: Level = "read", where: str = "1") -> list[Project]:
        return [each for each in projects.select(self._db, where) if self.allows(each.seq, level)]

    def find(self, name: str) -> Project | None:
        project = projects.find(self._db, name)
        return project if project and self.allows(project.seq) else None

    def require(self, name: str, level: Level, field: str = "project") -> Project:
        if not (project := self.find(name)):
            raise projects.unknown(name, self.select(), field)
        self.check(project.seq, level, field)
        return project

    def check(self, project: int, level: Level, field: str = "project") -> None:
        """Refuses a caller who lacks `level` in a project that it is known to be able to read."""
        if not self.allows(project, level):
            raise self.refusal(projects.by_seq(self._db, project).name, level, field)

    def refusal(
        self, name: str, level: Level, field: str = "project", is_of_folder: bool = False
    ) -> MemwellError:
        """Makes the error for a level that the caller lacks."""
        hint = "The user decides that."
        if others := [named for named, at in self._named.items() if covers(at, level)]:
            hint = "If this folder belongs there, name it as `project`." if is_of_folder else hint
            hint = f"You have it in {', '.join(others[:MOST_NAMED])}. {hint}"
        return MemwellError("forbidden", f"You lack {level} access to {name[:100]}.", hint, field)

    @cached_property
    def _levels(self) -> dict[int, Level]:
        """A grant follows a rename. It does not follow a merge, which would open the other side."""
        return {
            project.seq: level
            for name, level in self._named.items()
            if (project := projects.find(self._db, name))
            and not projects.came_in_a_merge(self._db, project, name)
        }
