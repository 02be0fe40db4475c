"""Finding the photo that a table row or a label file names. Where several could be meant, all come back."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Generic, TypeVar

from tongue_core.formats.sources import tidy_name

Item = TypeVar("Item")
_SHELVES = {"images", "photos", "labels", "masks", "annotations"}
"""Folders that tell photos from labels, and not one photo from another."""


class NameIndex(Generic[Item]):
    def __init__(self, named: Iterable[tuple[str, Item]]) -> None:
        self._by_name: dict[str, list[tuple[str, Item]]] = defaultdict(list)
        self._by_stem: dict[str, list[tuple[str, Item]]] = defaultdict(list)
        self._by_path: dict[str, list[Item]] = defaultdict(list)
        self._by_mirror: dict[tuple[str, ...], list[Item]] = defaultdict(list)
        for name, item in named:
            path = PurePosixPath(name.casefold())
            self._by_name[path.name].append((name, item))
            self._by_stem[path.stem].append((name, item))
            self._by_path[name].append(item)
            if folders := _telling_folders(name):
                self._by_mirror[*folders, path.stem].append(item)

    def for_row(self, written: str) -> list[Item]:
        """A row may give more or fewer folders than the photo has, and no extension, but no other folder."""
        name = tidy_name(written)
        if name in self._by_path:
            return self._by_path[name]
        *folders, last = name.casefold().split("/")
        fitting = [
            (own, item)
            for own, item in self._by_name.get(last) or self._by_stem.get(last, [])
            if all(one == other for one, other in zip(folders[::-1], _folders(own)[::-1], strict=False))
        ]
        exact = [item for own, item in fitting if _folders(own) == folders]
        return exact or [item for _, item in fitting]

    def for_label(self, name: str) -> list[Item]:
        """By stem. Photos that share a stem are told apart only by folders that mirror theirs."""
        path = PurePosixPath(name.casefold())
        mirrored = self._by_mirror.get((*_telling_folders(name), path.stem))
        return mirrored or [
            item for _, item in self._by_stem.get(path.stem) or self._by_name.get(path.stem, [])
        ]


def _folders(name: str) -> list[str]:
    return name.casefold().split("/")[:-1]


def _telling_folders(name: str) -> list[str]:
    return [folder for folder in _folders(name) if folder not in _SHELVES]
