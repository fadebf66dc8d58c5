"""A scripted model on loopback, which speaks Anthropic's, Gemini's and both of OpenAI's protocols.

`scripts` maps words of a prompt to the steps that answer it, one for each request. A step is a
text, a `Use` of a tool, or a function that returns either.
"""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

TOKENS = 100


class Use(NamedTuple):
    tool: str  # the end of an offered tool's name
    arguments: dict | str
    namespace: str | None = None


class Request(NamedTuple):
    script: str | None  # None for a side request, such as for a title
    body: dict

    def count(self, words):
        return json.dumps(self.body, ensure_ascii=False).count(words)

    @property
    def tools(self):
        """The tools whose definitions the model can read."""
        return [name for _, name in _tools(self.body)]


class Model(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts, self.requests = {}, []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def heard(self, script):
        """The requests that this script answered, in order."""
        return [request for request in self.requests if request.script == script]

    def answer(self, body):
        offered = list(_tools(body))
        script = self._script(body) if offered else None
        self.requests.append(Request(script, body))
        if not script or not self.scripts[script]:
            return "Done."
        step = self.scripts[script].pop(0)
        step = step() if callable(step) else step
        if isinstance(step, str):
            return step
        ends = f"_{step.tool}", f"-{step.tool}"
        found = [(space, name) for space, name in offered if name == step.tool]
        found += [(space, name) for space, name in offered if name.endswith(ends)]
        # A model may name a tool that it was not offered, and the client must then refuse.
        namespace, name = found[0] if found else (None, step.tool)
        return Use(name, step.arguments, namespace)

    def _script(self, body):
        for turn in reversed(body.get("messages") or body.get("input") or body["contents"]):
            is_prompt = turn.get("role") == "user" or turn.get("type") == "agent_message"
            for words in self.scripts:
                if is_prompt and words in _said(turn):
                    return words
        return None


def _said(turn):
    parts = turn.get("content") or turn.get("parts") or ""
    if isinstance(parts, str):
        return parts
    return " ".join(part.get("text") or part.get("encrypted_content") or "" for part in parts)


def _tools(body):
    added = [item for item in body.get("input") or () if item.get("type") == "additional_tools"]
    for tool in [*(body.get("tools") or ()), *(tool for item in added for tool in item["tools"])]:
        if tool.get("type") == "namespace":
            yield from ((tool["name"], inner["name"]) for inner in tool["tools"])
        elif not tool.get("defer_loading"):
            for inner in tool.get("functionDeclarations") or [tool.get("function", tool)]:
                yield None, inner.get("name") or inner.get("type", "")


def _id(prefix):
    return prefix + uuid.uuid4().hex


def _anthropic(step):
    usage = {"input_tokens": TOKENS, "output_tokens": 5}
    message = {"id": _id("msg_"), "type": "message", "role": "assistant", "model": "scripted"}
    if isinstance(step, str):
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}
    else:
        block = {"type": "tool_use", "id": _id("toolu_"), "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    reason = "end_turn" if isinstance(step, str) else "tool_use"
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(step):
    if isinstance(step, str):
        item = {"type": "message", "role": "assistant", "id": _id("msg_")}
        item["content"] = [{"type": "output_text", "text": step}]
    else:
        item = {"call_id": _id("call_"), "name": step.tool}
        item |= {"namespace": step.namespace} if step.namespace else {}
        if isinstance(step.arguments, str):
            item |= {"type": "custom_tool_call", "input": step.arguments}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step.arguments)}
    response = {"id": _id("resp_")}
    usage = {"input_tokens": TOKENS, "output_tokens": 5, "total_tokens": TOKENS + 5}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def _chat(step):
    if isinstance(step, str):
        delta, reason = {"content": step}, "stop"
    else:
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": _id("call_"), "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    head = {"id": _id("chat_"), "object": "chat.completion.chunk", "created": 1, "model": "m"}
    usage = {"prompt_tokens": TOKENS, "completion_tokens": 5, "total_tokens": TOKENS + 5}
    return [
        {**head, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {**head, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
    ]


def _gemini(step):
    if isinstance(step, str):
        part = {"text": step}
    else:
        part = {"functionCall": {"name": step.tool, "args": step.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": TOKENS, "candidatesTokenCount": 5, "totalTokenCount": TOKENS + 5}
    return [{"candidates": [candidate], "usageMetadata": usage}]


_PROTOCOLS = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/chat/completions": _chat,
    ":streamGenerateContent": _gemini,
    ":generateContent": _gemini,
}


class _Handler(BaseHTTPRequestHandler):
    """Any method but POST is refused, so as the clients' proxy it lets nothing out."""

    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        if path.endswith(("/count_tokens", ":countTokens")):
            counted = {"input_tokens": TOKENS, "totalTokens": TOKENS}
            return self._send("application/json", json.dumps(counted))
        speak = next((speak for end, speak in _PROTOCOLS.items() if path.endswith(end)), None)
        if not speak:
            return self.send_error(404)
        events = speak(self.server.answer(json.loads(data)))
        if path.endswith(":generateContent"):
            return self._send("application/json", json.dumps(events[0]))
        stream = "".join(
            (f"event: {event['type']}\n" if "type" in event else "")
            + f"data: {json.dumps(event)}\n\n"
            for event in events
        )
        return self._send("text/event-stream", stream + "data: [DONE]\n\n" * (speak is _chat))

    def log_message(self, *_):
        pass

    def _send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())
