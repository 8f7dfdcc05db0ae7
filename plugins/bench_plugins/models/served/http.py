"""Requests to an OpenAI-compatible server, with retries."""

import os
import random
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from threading import Event
from typing import Any

from bench_harness import UserError
from bench_plugins.models.served.options import OpenAiOptions

FIRST_PAUSE, LONGEST_PAUSE = 0.5, 600


class TooLong(UserError):
    """The server refused a prompt for its length."""


class Server:
    def __init__(self, options: OpenAiOptions) -> None:
        import httpx

        self._options, self._key = options, os.environ.get(options.api_key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UserError(f"{options.api_key_variable} holds characters that no key has.")
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        limits = httpx.Limits(max_connections=options.concurrency)
        self._client = httpx.Client(base_url=options.base_url, headers=headers, timeout=options.timeout, limits=limits)
        self.stopping = Event()
        """Once set, no request is tried again."""

    def close(self) -> None:
        self.stopping.set()
        self._client.close()

    def post(self, path: str, body: Mapping[str, Any]) -> dict[str, Any]:
        import httpx

        for attempt in range(self._options.retries + 1):
            pause = min(30, FIRST_PAUSE * 2**attempt) * random.uniform(0.5, 1)
            try:
                reply = self._client.post(path, json=body)
                if reply.is_success:
                    content = reply.json()
                    if isinstance(content, dict) and content.get("choices"):
                        return content
                    raise ValueError("no choices")
                cause = f"status {reply.status_code}: {self._hide_key(reply.text).strip()[:300]}"
                if reply.status_code not in (408, 409, 429) and reply.status_code < 500:
                    raise self._refusal(reply.status_code, cause)
                pause = max(pause, _seconds(reply.headers.get("Retry-After", "0")))
            except httpx.HTTPError as error:
                cause = self._hide_key(f"{type(error).__name__}: {error}")
            except ValueError:
                cause = "its reply was cut off, or holds no answer"
            if attempt == self._options.retries or pause > LONGEST_PAUSE or self.stopping.wait(pause):
                break
        raise UserError(
            f"{self._options.base_url} failed {attempt + 1} times ({cause}). The answers so far are cached, so the "
            "same command goes on from there."
        )

    def _hide_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text

    def _refusal(self, status: int, cause: str) -> UserError:
        if status in (401, 403):  # These replies tend to quote part of the key.
            return UserError(
                f"{self._options.base_url} refused the key ({status}). Check {self._options.api_key_variable}."
            )
        too_long = re.search(r"exceed_context_size|context_length_exceeded|maximum context length", cause)
        return (TooLong if too_long else UserError)(f"{self._options.base_url} refused a request with {cause}")


def _seconds(retry_after: str) -> float:
    """The header holds a number of seconds or a date."""
    with suppress(ValueError):
        return float(retry_after)
    with suppress(ValueError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0
