"""Calls to the X API v2, and what its errors mean."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from hubbub.sources.context import Context
from hubbub.sources.live.replies import json_object, unexpected
from hubbub.sources.network import SourceError, StatusError

T = TypeVar("T")
# X sends a keep-alive at least every 20 seconds.
SILENCE = 22.0
_RULES = "/2/tweets/search/stream/rules"
_SHARED_FIELDS = "author_id,created_at,entities,geo,lang,public_metrics"
_ABOUT_OTHERS = {
    "user.fields": "name,username,location,public_metrics,verified",
    "place.fields": "country_code,full_name,geo,place_type",
}
_BOUNDS = ("since_id", "start_time", "end_time", "next_token", "pagination_token")
_REMEDIES = {
    400: "Check the query.",
    401: "The bearer token is wrong or expired: export a new one and start the collector again.",
    402: "Add credit to the X developer account.",
    403: "Check that the app's plan includes this endpoint.",
}


class XError(SourceError):
    def __init__(self, error: StatusError) -> None:
        body = json_object(error.reply)
        self.status = error.status
        detail = explanation(body)
        remedy, wait = _REMEDIES.get(error.status, error.remedy), error.retry_after
        if str(body.get("type")).endswith("usage-capped"):
            detail, remedy, wait = (
                "The account's usage cap is reached",
                "Raise it at X, or wait for the next month.",
                3_600,
            )
        elif body.get("connection_issue") == "TooManyConnections":
            remedy = "X allows one stream for an app: keep one such source, and give it more queries with --rule."
        # The bound of a search has become too old.
        self.stale = error.status == 400 and any(bound in detail for bound in _BOUNDS)
        super().__init__(f"X answered HTTP {error.status}{': ' * bool(detail)}{detail}.", remedy, retry_after=wait)


def explanation(body: dict[str, Any]) -> str:
    faults = [fault for fault in body.get("errors") or [body] if isinstance(fault, dict)]
    said = (f.get("message") or f.get("detail") or f.get("details") or f.get("title") or "" for f in faults)
    return "; ".join(map(str, said)).rstrip(".")


class Api:
    def __init__(self, base: str, token_env: str, context: Context) -> None:
        self._base, self._token_env, self._context = base, token_env, context
        # X's own documents disagree on whether its fields say "tweet" or "post", so both are tried.
        self._words = {"search": "tweet", "stream": "tweet"}

    def search(self, params: dict[str, Any]) -> dict[str, Any]:
        path = "/2/tweets/search/recent"
        page = self._in_either_spelling("search", lambda fields: self._call("GET", path, params=params | fields))
        if not page.keys() & {"data", "meta"}:
            raise SourceError(f"X gave no results: {explanation(page)}.", "hubbub keeps trying.")
        return page

    @contextmanager
    def stream(self) -> Iterator[Iterator[bytes]]:
        def connect(fields: dict[str, str]) -> Iterator[bytes]:
            url = self._base + "/2/tweets/search/stream"
            try:
                return stack.enter_context(
                    self._context.http.lines(url, params=fields, headers=self._headers(), silence=SILENCE)
                )
            except StatusError as error:
                raise XError(error) from None

        with ExitStack() as stack:
            yield self._in_either_spelling("stream", connect)

    def set_rules(self, tag: str, queries: list[str]) -> set[str]:
        """Makes these the rules with this tag. Returns the ids of others' rules, which stay."""
        rules: list[dict[str, Any]] = []
        token = None
        while not rules or token:
            page = self._call("GET", _RULES, params={"pagination_token": token})
            rules += page.get("data") or ()
            token = page.get("meta", {}).get("next_token")
            if not page.get("data"):
                break
        unwanted = [rule for rule in rules if rule["value"] not in queries]
        if old := [rule["id"] for rule in unwanted if rule.get("tag") == tag]:
            self._call("POST", _RULES, json={"delete": {"ids": old}})
        if new := [query for query in queries if query not in {rule["value"] for rule in rules}]:
            reply = self._call("POST", _RULES, json={"add": [{"value": query, "tag": tag} for query in new]})
            if faults := [fault for fault in reply.get("errors", ()) if fault.get("title") != "DuplicateRule"]:
                raise SourceError(f"X refused a rule: {explanation({'errors': faults})}.", _REMEDIES[400])
        return {rule["id"] for rule in unwanted if rule.get("tag") != tag}

    def _in_either_spelling(self, endpoint: str, call: Callable[[dict[str, str]], T]) -> T:
        try:
            return call(_fields(self._words[endpoint]))
        except XError as error:
            if error.status != 400 or error.stale:
                raise
            other = "post" if self._words[endpoint] == "tweet" else "tweet"
            try:
                answer = call(_fields(other))
            except XError as second:
                if not second.stale and second.status == 400:
                    raise error from None
                self._words[endpoint] = other
                raise
            self._words[endpoint] = other
            return answer

    def _call(self, method: str, path: str, **parts: Any) -> dict[str, Any]:
        try:
            reply = self._context.http.request(method, self._base + path, headers=self._headers(), **parts)
        except StatusError as error:
            raise XError(error) from None
        if not isinstance(body := reply.json(), dict):
            raise unexpected(reply, "an object")
        return body

    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._context.secret(self._token_env)}"}


def _fields(word: str) -> dict[str, str]:
    return _ABOUT_OTHERS | {
        f"{word}.fields": f"{_SHARED_FIELDS},note_{word},referenced_{word}s,edit_history_{word}_ids",
        "expansions": f"author_id,referenced_{word}s.id,referenced_{word}s.id.author_id,geo.place_id",
    }
