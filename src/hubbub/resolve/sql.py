"""The SQL by which what a row keeps is looked up in the maps."""

SYMBOL_TAGS = ("symbol", "ticker", "cashtag", "file")


def name_of(key: str, mapped: str) -> str:
    """`mapped` is the name from a left join with `name_map`. A key is `type:Text`, then any `|hint`."""
    return f"if({mapped} != '', {mapped}, extract({key}, '^[^:]*:([^|]*)'))"


def symbols_of(tags: str) -> str:
    """The array of a row's symbols, spelt as in `symbol_map`."""
    values = ", ".join(f"{tags}['{tag}']" for tag in SYMBOL_TAGS)
    return f"arrayDistinct(arrayMap(s -> upper(trim(LEADING '$' FROM s)), arrayConcat({values})))"
