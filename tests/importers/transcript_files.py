"""Small transcripts in each client's format."""

import json

from memwell_daemon.importers.transcripts import Turn, read, recognise

AT = "2026-03-04T05:06:07Z"
ASK, ANSWER = 'Cache the {tide} "tables" in C:\\', "They are cached: café 🙂"


def jsonl(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if isinstance(text, str) else jsonl(text), encoding="utf-8")
    return path


def events_of(path):
    return list(read(path, recognise(path)))


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def said(events):
    return [(turn.role, turn.text) for turn in only(Turn, events)]


def steps(plan):
    return [(step.text, step.status) for step in plan.steps]


def claude(role, content, **fields):
    common = {"sessionId": "s1", "cwd": "/src/tides", "gitBranch": "cache", "timestamp": AT}
    return {"type": role, "message": {"role": role, "content": content}, **common, **fields}


def codex(kind, **payload):
    return {"timestamp": AT, "type": kind, "payload": payload}


def codex_message(role, *texts):
    content = [{"type": "input_text", "text": text} for text in texts]
    return codex("response_item", type="message", role=role, content=content)


GEMINI_HEADER = {"sessionId": "s1", "projectHash": "9f", "startTime": AT, "kind": "main"}


def gemini(key, kind, text, **fields):
    return {"id": key, "timestamp": AT, "type": kind, "content": [{"text": text}], **fields}


def cursor(role, text, *blocks):
    return {"role": role, "message": {"content": [{"type": "text", "text": text}, *blocks]}}


def copilot(kind, **data):
    return {"type": kind, "data": data, "timestamp": AT, "parentId": None}


def chatgpt_node(parent, role, text, **fields):
    content = {"content_type": "text", "parts": [text]}
    message = {"author": {"role": role}, "content": content, "create_time": 1772600767, **fields}
    return {"parent": parent, "message": message}


def chatgpt(key, ask=ASK, answer=ANSWER):
    nodes = {"a": chatgpt_node(None, "user", ask), "b": chatgpt_node("a", "assistant", answer)}
    return {"id": key, "title": "Tides", "current_node": "b", "mapping": nodes}


def claude_ai(key):
    blocks = [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": ANSWER}]
    messages = [
        {"uuid": "a", "sender": "human", "text": ASK, "content": [], "created_at": AT},
        {"uuid": "b", "sender": "assistant", "text": "Hmm.", "content": blocks, "created_at": AT},
    ]
    return {"uuid": key, "name": "Tides", "chat_messages": messages}


GEMINI_MESSAGES = [gemini("a", "user", ASK), gemini("b", "gemini", ANSWER)]
LOGS = {
    "claude-code": [claude("user", ASK, uuid="a"), claude("assistant", ANSWER, uuid="b")],
    "codex": [
        codex("session_meta", id="s1", cwd="/src/tides", git={"branch": "cache"}),
        codex_message("user", ASK),
        codex_message("assistant", ANSWER),
    ],
    "gemini": [GEMINI_HEADER, *GEMINI_MESSAGES],
    "cursor": [cursor("user", f"<user_query>\n{ASK}\n</user_query>"), cursor("assistant", ANSWER)],
    "copilot": [
        copilot("session.start", sessionId="s1", context={"cwd": "/src/tides", "branch": "cache"}),
        copilot("user.message", content=ASK, transformedContent=f"<reminder>Hi</reminder>{ASK}"),
        copilot("assistant.message", content=ANSWER, toolRequests=[]),
    ],
}
DOCUMENTS = {
    "gemini": {"messages": GEMINI_MESSAGES, **GEMINI_HEADER},
    "chatgpt": [chatgpt("s1")],
    "claude-ai": [claude_ai("s1")],
}
EXCHANGE = [("user", ASK), ("assistant", ANSWER)]
