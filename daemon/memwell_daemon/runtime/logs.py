"""The rotating log. Memory text never reaches it, not even inside an exception's message."""

import logging
import traceback
from logging.handlers import RotatingFileHandler
from pathlib import Path

from memwell.errors import unwritable
from memwell_daemon.core.settings import Log


class Discreet(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Libraries quote their input in a message's arguments, so only its template is kept.
        is_ours = record.name.startswith("memwell")
        message = record.getMessage() if is_ours else f"{record.name}: {_template(record)}"
        line = f"{self.formatTime(record)} {record.levelname} {message}"
        if record.exc_info and (error := record.exc_info[1]):
            frames = "".join(traceback.format_tb(error.__traceback__))
            return f"{line}\n{frames}{type(error).__name__}"
        return line


def start(path: Path, settings: Log) -> None:
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        handler = RotatingFileHandler(
            path, maxBytes=settings.max_kb * 1024, backupCount=settings.keep, encoding="utf-8"
        )
    except OSError as error:
        raise unwritable(path, error) from None
    logging.raiseExceptions = False  # a line that finds no room would be printed, arguments and all
    handler.setFormatter(Discreet())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("memwell_daemon").setLevel(settings.level.upper())
    logging.captureWarnings(True)


def _template(record: logging.LogRecord) -> str:
    return str(record.msg) if record.args else f"{record.filename}:{record.lineno}"
