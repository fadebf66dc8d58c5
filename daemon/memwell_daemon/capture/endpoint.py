"""The OpenAI-compatible endpoint that the user has named, if any. Its callers share one cap."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from memwell_daemon.core import settings
from memwell_daemon.store.database import Database, Db

MAX_ANSWER_TOKENS = 1024
MAX_ANSWER_BYTES = 1 << 20
REST_S = 60  # after a failure, so that a dead endpoint does not hold up every call
NOT_JSON = "the answer was not the JSON asked for"
# Ollama ignores the first, OpenAI's reasoning models refuse the second, and others the first.
LIMITS = ("max_completion_tokens", "max_tokens")


class Declined(Exception):
    """Says why there is no answer, without quoting anything."""


class Endpoint:
    def __init__(self, database: Database, chosen: settings.Extractor) -> None:
        self.is_on = bool(chosen.url)
        self.timeout_s = chosen.timeout_s
        self._database = database
        self._settings = chosen
        self._rests_until = 0.0
        self._limits: Sequence[str] = LIMITS

    def ask(self, system: str, user: str, name: str, schema: dict[str, Any], until: float) -> str:
        """Returns the model's answer to text that has been redacted. Raises: Declined."""
        from http.client import HTTPException

        if not self.is_on:
            raise Declined("extractor.url is not set")
        if time.monotonic() < self._rests_until:
            raise Declined("the endpoint failed a moment ago")
        if (seconds := until - time.monotonic()) < 0.1:
            raise Declined("the endpoint's time was up")
        headers = self._headers()
        if not self._database.write(self._count_request).result():
            raise Declined("today's extractor.daily_requests are used up")
        body = {
            "model": self._settings.model,
            "messages": [{"role": "system", "content": system}, {"role": "user", "content": user}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": name, "strict": True, "schema": schema},
            },
        }
        try:
            reply = self._post_with_limit(headers, body, seconds)
        except (OSError, ValueError, HTTPException) as error:
            self._rests_until = time.monotonic() + REST_S
            cause = getattr(error, "code", None) or type(getattr(error, "reason", error)).__name__
            raise Declined(f"the endpoint did not answer ({cause})") from None
        try:
            content = msgspec.json.decode(reply)["choices"][0]["message"]["content"]
            return msgspec.convert(content, str)
        except (ValueError, LookupError, TypeError, msgspec.MsgspecError):
            raise Declined(NOT_JSON) from None

    def _headers(self) -> dict[str, str]:
        headers = {"Content-Type": "application/json"}
        if self._settings.key_file:
            try:
                key = Path(self._settings.key_file).expanduser().read_text("utf-8-sig").strip()
            except (OSError, ValueError, RuntimeError):
                raise Declined("extractor.key_file cannot be read") from None
            headers["Authorization"] = f"Bearer {key}"
        return headers

    def _count_request(self, db: Db) -> bool:
        """Counted before it is made, since a request that fails may still be billed."""
        today = datetime.now(UTC).date().isoformat()
        query = "SELECT count FROM endpoint_requests WHERE day = ?"
        made = db.execute(query, (today,)).get or 0
        if made < self._settings.daily_requests:
            db.execute("INSERT OR REPLACE INTO endpoint_requests VALUES (?, ?)", (today, made + 1))
        return made < self._settings.daily_requests

    def _post_with_limit(
        self, headers: dict[str, str], body: dict[str, Any], seconds: float
    ) -> bytes:
        """Limits the answer under both names, until the endpoint refuses one of them."""
        from urllib.error import HTTPError

        try:
            return self._post(
                headers, body | dict.fromkeys(self._limits, MAX_ANSWER_TOKENS), seconds
            )
        except HTTPError as error:
            with error:
                complaint = error.read(MAX_ANSWER_BYTES).decode(errors="replace")
            named = [name for name in self._limits if name in complaint]
            if error.code not in (400, 422) or not named or len(self._limits) == 1:
                raise
        refused = min(named, key=complaint.index)  # the other may follow as advice
        self._limits = [name for name in LIMITS if name != refused]
        return self._post_with_limit(headers, body, seconds)

    def _post(self, headers: dict[str, str], body: dict[str, Any], seconds: float) -> bytes:
        """Straight to the endpoint: neither a proxy nor a redirect gets the text or the key."""
        from urllib import request

        opener = request.OpenerDirector()
        for handler in (request.HTTPHandler, request.HTTPSHandler, request.HTTPErrorProcessor):
            opener.add_handler(handler())
        opener.add_handler(request.HTTPDefaultErrorHandler())
        url = self._settings.url.rstrip("/").removesuffix("/chat/completions")
        asked = request.Request(f"{url}/chat/completions", msgspec.json.encode(body), headers)
        with opener.open(asked, timeout=seconds) as response:
            reply: bytes = response.read(MAX_ANSWER_BYTES)
        return reply


def object_schema(**properties: Any) -> dict[str, Any]:
    required = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **required}
