"""Finding the photo that a table row or a label names. Where several could be meant, all come back."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Generic, TypeVar

from tongue_core.exchange.incoming import names
from tongue_core.exchange.incoming.names import SIDE_WORDS, folders_of, telling
from tongue_core.formats.sources import SourceFile, tidy_name
from tongue_core.formats.tables import names_photo

Item = TypeVar("Item")
_TOO_MANY_NAMESAKES = 50
"""Past this many, with no folder in common with the label, none is tried."""


@dataclass(frozen=True)
class Whereabouts:
    """The folders that could say whose a file is."""

    folders: frozenset[str] = frozenset()
    """Those below what the user chose."""
    hints: frozenset[str] = frozenset()
    """Those above it or on another computer, and a photo's patient id. They may mean nothing."""

    @staticmethod
    def of(file: SourceFile) -> "Whereabouts":
        folders = folders_of(file.name)
        above = _telling(re.sub(r"\.zip$", "", one) for one in file.place.parts[: -1 - len(folders)][-3:])
        return Whereabouts(_telling(folders) - above, above)

    def within(self, folders: Iterable[str] = (), hints: Iterable[str] = ()) -> "Whereabouts":
        return Whereabouts(self.folders | _telling(folders), self.hints | _telling(hints))

    @property
    def every(self) -> frozenset[str]:
        return self.folders | self.hints


@dataclass(frozen=True)
class _Photo(Generic[Item]):
    name: str
    whereabouts: Whereabouts
    item: Item


class NameIndex(Generic[Item]):
    def __init__(self, photos: Iterable[tuple[str, Whereabouts, Item]]) -> None:
        self._by_key: dict[tuple[str, ...], list[_Photo[Item]]] = defaultdict(list)
        self._peoples_folders: set[str] = set()
        for photo in (_Photo(*one) for one in photos):
            path, where = PurePosixPath(photo.name.casefold()), photo.whereabouts
            keys = [
                ("name", path.name),
                ("stem", path.stem),
                ("bare", names.without_photo_affix(path.stem)),
                ("uploaded", names.split_upload_prefix(path.stem)[1]),
            ]
            for key in keys:
                for narrowed in (key, (*key, "in", path.parent.name), *((*key, one) for one in where.every)):
                    self._by_key[narrowed].append(photo)
            self._peoples_folders |= where.every

    def for_row(self, written: str, table: Whereabouts) -> list[Item]:
        """A row may give more or fewer folders than the photo has, and no extension, but no other folder."""
        name = tidy_name(written)
        *folders, last = name.casefold().split("/")
        key = ("name", last) if ("name", last) in self._by_key else ("stem", last)
        if folders:
            candidates = [
                one for near in (folders[-1], "") for one in self._by_key.get((*key, "in", near), [])
            ]
        else:
            candidates = self._near(key, table)
        fitting = [
            photo
            for photo in candidates
            if all(
                a == b for a, b in zip(folders[::-1], folders_of(photo.name.casefold())[::-1], strict=False)
            )
        ]
        if len(fitting) > _TOO_MANY_NAMESAKES:
            fitting = [photo for photo in fitting if photo.name == name] or fitting[:2]
        scored = [
            (
                len(photo.whereabouts.folders & table.every),
                photo.name == name,
                folders_of(photo.name.casefold()) == folders,
                photo,
            )
            for photo in fitting
            if folders or not self._contradicts(Whereabouts(hints=table.every), photo.whereabouts)
        ]
        return _best(scored)

    def for_label(self, name: str, label: Whereabouts) -> list[Item]:
        """`name` has no folders. Of photos that share it, those whose folders are most like the label's."""
        for key, prefix in _label_keys(name.casefold()):
            if key not in self._by_key:
                continue
            where, near = label.within(hints=[prefix]), self._near(key, label)
            if len(near) > _TOO_MANY_NAMESAKES:
                return [photo.item for photo in near[:2]]
            return _best(
                [
                    (
                        len(photo.whereabouts.every & where.every),
                        photo.whereabouts.folders == where.folders,
                        photo,
                    )
                    for photo in near
                    if not self._contradicts(where, photo.whereabouts)
                ]
            )
        return []

    def has_namesake(self, name: str) -> bool:
        return any(key in self._by_key for key, _ in _label_keys(name.casefold()))

    def _near(self, key: tuple[str, ...], where: Whereabouts) -> list[_Photo[Item]]:
        """Where thousands of patients each have an IMG_0001, only the rarest shared folder is searched."""
        every = self._by_key.get(key, [])
        sharing = filter(None, (self._by_key.get((*key, folder)) for folder in where.every))
        return every if len(every) <= _TOO_MANY_NAMESAKES else min([every, *sharing], key=len)

    def _contradicts(self, label: Whereabouts, photo: Whereabouts) -> bool:
        """Each lies in a folder that the other does not, and the two could both name a person or a side."""
        for one in label.every - photo.every:
            for other in photo.every - label.every:
                chosen = (one in label.folders) + (other in photo.folders)
                if one in SIDE_WORDS or other in SIDE_WORDS:
                    if one in SIDE_WORDS and other in SIDE_WORDS:
                        return True
                elif chosen == 2 or (chosen == 1 and self._alike(one, other)):
                    return True
        return False

    def _alike(self, one: str, other: str) -> bool:
        return {one, other} <= self._peoples_folders or re.sub(r"\d+", "#", one) == re.sub(r"\d+", "#", other)


def _label_keys(name: str) -> Iterator[tuple[tuple[str, str], str]]:
    """The surest first, each with the prefix that was dropped.

    A prefix is dropped from one side only, since two that differ could be two patients' ids.
    """
    stem = PurePosixPath(name).stem if names_photo(name) else name
    prefix, uploaded = names.split_upload_prefix(stem)
    bare = names.without_label_affix(stem)
    yield from ((key, "") for key in (("name", name), ("stem", stem), ("name", bare), ("stem", bare)))
    if bare != stem:
        yield ("bare", bare), ""
    if prefix:
        yield ("stem", names.without_label_affix(uploaded)), prefix
    else:
        yield ("uploaded", bare), ""


def _best(scored: list[tuple]) -> list:
    """The items of the photos, each last in its tuple, whose scores before it are the highest."""
    best = max((one[:-1] for one in scored), default=None)
    return list(dict.fromkeys(one[-1].item for one in scored if one[:-1] == best))


def _telling(folders: Iterable[str]) -> frozenset[str]:
    return frozenset(filter(None, map(telling, folders)))
