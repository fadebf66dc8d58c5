"""A marked block in a Markdown file."""

import re

from memwell_cli.clients.formats.keys import Uneditable

START = "<!-- memwell:start -->"
END = "<!-- memwell:end -->"
_BLOCK = re.compile(rf"^{START}[ \t\r]*$.*?^{END}[ \t\r]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_MARK = re.compile(rf"^({START}|{END})[ \t\r]*$", re.MULTILINE)


def has_block(text: str) -> bool:
    marks = _MARK.findall(text)
    if marks != [START, END] * (len(marks) // 2):
        raise Uneditable(f"its `{START}` and `{END}` lines do not pair up")
    return bool(marks)


def put(text: str, body: str) -> str:
    block = f"{START}\n{body}{END}\n"
    if has_block(text):
        return _BLOCK.sub(lambda _: block, text)
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return text + gap + block


def drop(text: str) -> str:
    while has_block(text) and (found := _BLOCK.search(text)):
        head, tail = text[: found.start()], text[found.end() :]
        has_spare_line = head.endswith("\n\n") and (not tail or tail.startswith("\n"))
        text = (head[:-1] if has_spare_line else head) + tail
    return text
