"""Which project an imported path belongs to, and from where its files' paths are counted."""

import os
from pathlib import Path
from typing import NamedTuple

from memwell import place
from memwell_daemon.core.records import digest
from memwell_daemon.importers.rows import Source
from memwell_daemon.projects import projects


class Origin(NamedTuple):
    path: Path  # what is imported
    root: Path  # of its repository; else the folder that it is or lies in
    project: str | None  # None: the import's own
    prefix: str = ""  # goes before each path, where the files are not the project's own
    namespace: str = ""  # keeps two such folders of one name apart


def origin_of(source: Source) -> Origin:
    path = Path(os.path.realpath(source.path))
    folder = path if path.is_dir() else path.parent
    where = place.describe(folder) or {}
    root, is_repository = Path(where.get("root") or folder), bool(where.get("git_dir"))
    if source.folder and path.is_relative_to(source.folder) and not is_repository:
        return Origin(path, source.folder, None)
    if not source.project and where and (is_repository or path.is_dir()):
        return Origin(path, root, str(root))
    is_namesake = is_repository and projects.bare(source.project or "") == projects.bare(root.name)
    if root == source.folder or (is_namesake and not source.folder):
        return Origin(path, root, None)
    prefix = f"{root.name}/" if is_repository or path.is_dir() else ""
    return Origin(path, root, None, prefix, f"@{digest(os.fsencode(root))[:4].hex()}")
