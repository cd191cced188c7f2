"""Makes a change to one row in the objects that hold its table."""

from collections.abc import MutableMapping
from copy import deepcopy
from itertools import islice
from typing import Any

from mayday.core.calls import Row
from mayday.core.trace import Change
from mayday.sdk.state.keeper import VALUE, as_row, key_text
from mayday.sdk.state.listing import Listing
from mayday.sdk.state.natives import Natives, converted, has_fields, hint_of, item_hint, put
from mayday.sdk.state.tables import TableSource


class Writer:
    """For one run. `like` has other items of the table, and `apart` is as for `Keeper.write`."""

    def __init__(self) -> None:
        self.removed: dict[tuple[str, str], tuple[Any, list[str]]] = {}
        """Each item that has left its table, and the keys of its list just before."""
        self._natives = Natives()

    def write(self, part: TableSource, change: Change, like: list[Any], apart: bool) -> None:
        held, after, path = part.held, change.after, (change.table, change.key)
        if part.kind == "document":
            self._natives.fill(held, change.before or {}, after or {}, path, [])
        elif part.kind == "map":
            key: Any = change.key or f"row {len(held) + 1}"
            if key not in held:
                spelled = (one for one in (held if change.before else ()) if key_text(one) == key)
                key = next(spelled, converted(key, islice(held, 1)))
            if after is None:
                self.removed[path] = (held.pop(key), [])
            else:
                item = held[key] if key in held else self.removed.pop(path, [None])[0]
                held[key] = self._item(part, change, item, like, apart)
        elif after is None and isinstance(part.owner, MutableMapping):
            del part.owner[part.name]
        else:
            value, hint = (after or {}).get(VALUE), hint_of(part.owner, part.name)
            put(part.owner, part.name, self._natives.patched(held, value, path, [], hint))

    def write_in_list(
        self, part: TableSource, listing: Listing, change: Change, like: list[Any], apart: bool
    ) -> Row | None:
        """Gives the row as it then is. One with no key is left for the listing to find."""
        keys, items, path = listing.keys, listing.items, (change.table, change.key)
        if not change.key:
            _refill(part, [*items, self._item(part, change, None, like, apart)])
            return None
        listing.moved = True
        if change.before is None:
            item, order = self.removed.pop(path, (None, []))
            later = set(order[order.index(change.key) :]) if order else set()
            place = next((at for at, key in enumerate(keys) if key in later), len(keys))
            items.insert(place, self._item(part, change, item, like, apart))
            keys.insert(place, change.key)
        elif change.after is None:
            place = keys.index(change.key)
            self.removed[path] = (items.pop(place), keys.copy())
            del keys[place]
        else:
            place = keys.index(change.key)
            items[place] = self._item(part, change, items[place], like, apart)
        _refill(part, items)
        return None if change.after is None else as_row(items[place])

    def _item(
        self, part: TableSource, change: Change, item: Any, like: list[Any], apart: bool
    ) -> Any:
        """The new row as an item of its table: `item` changed, or a new one."""
        row, path = change.after or {}, (change.table, change.key)
        hint = item_hint(hint_of(part.owner, part.name))
        example = item if item is not None else next(iter(like), None)
        value = row[VALUE] if row.keys() == {VALUE} and not has_fields(example) else row
        if item is None:
            return self._natives.made(value, path, like, hint)
        return self._natives.patched(deepcopy(item) if apart else item, value, path, like, hint)


def _refill(part: TableSource, items: list[Any]) -> None:
    held = part.held
    if isinstance(held, tuple | frozenset):
        put(part.owner, part.name, type(held)(items))
    else:
        held.clear()
        (held.update if isinstance(held, set) else held.extend)(items)
