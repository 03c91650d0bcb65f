"""From what a user types to the keys that rows hold."""

from hubbub.store import Store


def keys_named(store: Store, text: str) -> list[str]:
    sql = "SELECT key FROM name_map WHERE lowerUTF8(name) = lowerUTF8({text:String})"
    return list(store.query(sql, {"text": text})["key"].to_pylist())


def topic_keys(store: Store, text: str) -> list[str]:
    sql = "SELECT key FROM topic_map WHERE topic_group = {text:String}"
    return [text.lower(), *store.query(sql, {"text": text.lower()})["key"].to_pylist()]
