"""Stand-ins for X, Facebook and three news sites, so that live sources can be tried with no account."""

import asyncio
import json
from collections.abc import AsyncIterator, Sequence
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import StreamingResponse

from hubbub.demo import outlets
from hubbub.demo.business import Business
from hubbub.demo.posts import Post, match_posts, railway_posts

_X_EPOCH_MS = 1_288_834_974_657
# The match's two hours take about ten seconds.
_SECONDS_BETWEEN_POSTS = 0.015
_KEEP_ALIVE_SECONDS = 1


def stand_ins() -> FastAPI:
    """The examples keep their dates, so the period that a source asks for is ignored."""
    app = FastAPI(openapi_url=None)
    railway = railway_posts()
    _add_x(app, [post for post in reversed(railway) if post["channel"] != "facebook"])
    _add_facebook(app, [post for post in reversed(railway) if post["channel"] == "facebook"])
    _add_news(app)
    return app


def _add_x(app: FastAPI, railway: Sequence[Post]) -> None:
    """Search finds the railway's posts, and the stream plays the match."""

    @app.get("/x/2/tweets/search/recent")
    def search(query: str, max_results: int = 100, next_token: int = 0, since_id: str = "") -> Any:
        found = railway if "brisalta" in query.lower() and not since_id else []
        end = next_token + max_results
        reply = _x_reply(found[next_token:end], next_token)
        newest = {"newest_id": reply["data"][0]["id"]} if reply["data"] else {}
        more = {"next_token": str(end)} if end < len(found) else {}
        return reply | {"meta": {"result_count": len(reply["data"]), **newest, **more}}

    @app.api_route("/x/2/tweets/search/stream/rules", methods=["GET", "POST"])
    def rules() -> Any:
        return {"data": [], "meta": {}}

    @app.get("/x/2/tweets/search/stream")
    def stream() -> Response:
        return StreamingResponse(_match(), media_type="application/json")


async def _match() -> AsyncIterator[str]:
    for number, post in enumerate(match_posts()):
        reply = _x_reply([post], number)
        yield json.dumps(reply | {"data": reply["data"][0]}) + "\r\n"
        await asyncio.sleep(_SECONDS_BETWEEN_POSTS)
    while True:
        yield "\r\n"
        await asyncio.sleep(_KEEP_ALIVE_SECONDS)


def _x_reply(posts: Sequence[Post], first_number: int) -> dict[str, Any]:
    data, users = [], []
    for number, post in enumerate(posts, first_number):
        id = str(((int(post["time"].timestamp() * 1000) - _X_EPOCH_MS) << 22) + number)
        name = post["author"]
        geo = {"geo": {"coordinates": {"coordinates": [post["lon"], post["lat"]]}}} if "lat" in post else {}
        data.append({"id": id, "text": post["text"], "created_at": post["time"].isoformat(), "author_id": name} | geo)
        users.append({"id": name, "username": name, "public_metrics": {"followers_count": post["followers"]}})
    return {"data": data, "includes": {"users": users}}


def _add_facebook(app: FastAPI, railway: Sequence[Post]) -> None:
    @app.get("/facebook/{page}/feed")
    def feed(page: str) -> Any:
        return {"data": [_facebook_post(post, number) for number, post in enumerate(railway)]}


def _facebook_post(post: Post, number: int) -> dict[str, Any]:
    shown = {
        "id": f"100200300_{400_500_600 + number}",
        "message": post["text"],
        "from": {"name": post["author"]},
        "created_time": f"{post['time']:%Y-%m-%dT%H:%M:%S%z}",
        "comments": {"data": [], "summary": {"total_count": 0}},
    }
    if "lat" in post:
        shown["place"] = {"name": post["station"], "location": {"latitude": post["lat"], "longitude": post["lon"]}}
    return shown


def _add_news(app: FastAPI) -> None:
    stories = outlets.by_outlet(Business().articles)

    @app.get("/{outlet}/rss")
    def feed(request: Request, outlet: str) -> Response:
        if outlet not in stories:
            raise HTTPException(404)
        rss = outlets.feed(stories[outlet], f"{request.base_url}{outlet}/", whole=False)
        return Response(rss, media_type="application/rss+xml")

    @app.get("/{outlet}/stories/{number}")
    def story(outlet: str, number: int) -> Response:
        if not 0 < number <= len(stories.get(outlet, ())):
            raise HTTPException(404)
        return Response(outlets.page(stories[outlet][number - 1]), media_type="text/html")
