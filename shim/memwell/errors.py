"""The one error type that Memwell raises, on both sides of the socket."""

import errno

MAKE_ROOM = "Free some space, or check the disk, and try again."
ALLOW_WRITING = "Make it writable, as `memctl doctor --fix` does, or choose another MEMWELL_HOME."


class MemwellError(Exception):
    """A failure with a stable `code`, a `message` that names the cause and a `hint` at the fix."""

    def __init__(self, code: str, message: str, hint: str, field: str | None = None) -> None:
        super().__init__(code, message, hint, field)
        self.code = code
        self.message = message
        self.hint = hint
        self.field = field

    def __str__(self) -> str:
        return f"{self.message} {self.hint}"

    def as_dict(self) -> dict[str, str]:
        described = {"code": self.code, "message": self.message, "hint": self.hint}
        return described if self.field is None else {**described, "field": self.field}


def invalid(field: str, problem: str, hint: str) -> MemwellError:
    return MemwellError("invalid_argument", f"`{field}` {problem}.", hint, field)


def too_large(field: str, limit: str, hint: str) -> MemwellError:
    return MemwellError("too_large", f"`{field}` is over the limit of {limit}.", hint, field)


def unwritable(path: object, error: OSError) -> MemwellError:
    """Makes the error for one of the home's own files that cannot be written."""
    message = f"{path} cannot be written: {error.strerror}."
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO):
        return MemwellError("storage", message, MAKE_ROOM)
    return MemwellError("bad_home", message, ALLOW_WRITING)
