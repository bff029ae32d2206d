"""The little of GitHub's REST API that is needed: reading a thread, and keeping one issue."""

import os
import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

import requests

from tfrepro.util import reporter
from tfrepro.util.errors import BadInput, CannotRun
from tfrepro.util.scrubbing import redact
from tfrepro.util.text import one_line

_ATTEMPTS = 3
_LONGEST_WAIT = 60
_MOST_PAGES = 50


class GitHub:
    def __init__(self) -> None:
        self._api = (os.environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
        self._session = requests.Session()
        self._session.headers.update(
            {
                "Accept": "application/vnd.github+json",
                "X-GitHub-Api-Version": "2022-11-28",
                "User-Agent": "tfrepro",
            }
        )
        if token := os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN"):
            self._session.headers["Authorization"] = f"Bearer {token.strip()}"

    def thread(self, url: str) -> tuple[str, list[str]]:
        """The title of an issue or pull request, and the text of each post."""
        parts = urlsplit(url)
        found = re.match(
            r"/([\w-][\w.-]*/[\w.-]*\w[\w.-]*)/(?:issues|pull)/(\d+)(?:/|$)", parts.path
        )
        if not found or parts.netloc not in (
            "github.com",
            "www.github.com",
            urlsplit(self._api).netloc,
        ):
            raise BadInput(
                f"{redact(url)} is not a GitHub issue",
                "Give https://github.com/OWNER/REPO/issues/N, or save the text and give the file.",
            )
        path = f"/repos/{found[1]}/issues/{found[2]}"
        posts = [self.call("GET", path), *self.pages(f"{path}/comments")]
        return posts[0].get("title") or "", [post.get("body") or "" for post in posts]

    def call(self, method: str, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        answer: dict[str, Any] = _decode(self._request(method, self._api + path, body), dict)
        return answer

    def pages(self, path: str, query: str = "") -> Iterator[dict[str, Any]]:
        url = f"{self._api}{path}?per_page=100{query}"
        for _ in range(_MOST_PAGES):
            response = self._request("GET", url, None)
            yield from _decode(response, list)
            url = response.links.get("next", {}).get("url", "")
            if not url:
                return
            if urlsplit(url)[:2] != urlsplit(self._api)[:2]:  # the token goes nowhere else
                raise CannotRun("GitHub's next page is on another host", "Check GITHUB_API_URL.")
        reporter.note(f"stopped after {_MOST_PAGES} pages of {path}")

    def _request(self, method: str, url: str, body: dict[str, Any] | None) -> requests.Response:
        for attempt in range(1, _ATTEMPTS + 1):
            try:
                response = self._session.request(method, url, json=body, timeout=30)
            except requests.RequestException as error:
                raise CannotRun(
                    redact(f"GitHub could not be reached: {one_line(str(error), 200)}"),
                    "Check the network, or save the issue's text and give the file.",
                ) from None
            if response.ok:
                return response
            wait = _rate_limit_wait(response)
            if wait is None and response.status_code >= 500 and method != "POST":
                wait = attempt  # a POST may have taken effect, so it is never repeated
            if wait is None or wait > _LONGEST_WAIT or attempt == _ATTEMPTS:
                break
            reporter.note(f"GitHub answered {response.status_code}; trying again in {wait:.0f} s")
            time.sleep(wait)
        raise _error(response)


def _decode(response: requests.Response, kind: type) -> Any:
    try:
        if isinstance(answer := response.json(), kind):
            return answer
    except ValueError:
        pass
    raise CannotRun("GitHub's answer is not the JSON that it documents", "Check GITHUB_API_URL.")


def _rate_limit_wait(response: requests.Response) -> float | None:
    """Seconds until a retry is allowed, by GitHub's three rules in order; None if not limited."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdigit():
        return int(headers["retry-after"])
    if (
        headers.get("x-ratelimit-remaining") == "0"
        and headers.get("x-ratelimit-reset", "").isdigit()
    ):
        return max(int(headers["x-ratelimit-reset"]) - time.time(), 0) + 1
    limited = response.status_code == 429 or "rate limit" in response.text.lower()
    return _LONGEST_WAIT + 1 if limited else None


def _error(response: requests.Response) -> BadInput | CannotRun:
    status, where = response.status_code, urlsplit(response.url).path
    if (wait := _rate_limit_wait(response)) is not None:
        until = datetime.fromtimestamp(time.time() + wait, UTC)
        return CannotRun(
            f"GitHub's rate limit is reached until {until:%H:%M} UTC",
            "Try again then, or set GITHUB_TOKEN for a higher limit.",
        )
    if status in (404, 410):
        return BadInput(
            f"GitHub has nothing at {where} ({status}): it is missing, deleted or private",
            "Check the address. For a private repository, set GITHUB_TOKEN.",
        )
    remedy = (
        "Check GITHUB_TOKEN and its permissions." if status in (401, 403) else "Try again later."
    )
    return CannotRun(
        f"GitHub answered {status} for {where}: {one_line(response.text, 200)}", remedy
    )
