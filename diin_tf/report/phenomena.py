"""MultiNLI's tags of linguistic phenomena, matched to the rows of a dev set."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from diin_data.reading.sources import Source
from diin_tf.errors import UserError

_LEAST_SHARE_FOUND = 0.9
_TAG = re.compile(r'#([^#\t,;"]+)')
_ID = re.compile(r'[^\s,;"]+')

Groups = dict[str, list[int]]  # for each name, its rows


def read_annotations(folder: Path) -> dict[Path, dict[str, list[str]]]:
    """For each file, the tags of each pair id."""
    if not (paths := sorted(folder.glob("*matched_annotations.txt"))):
        raise UserError(f"{folder} has no file named like multinli_1.0_matched_annotations.txt")
    files: dict[Path, dict[str, list[str]]] = {path: {} for path in paths}
    for path, tags_of in files.items():
        for _, line in Source(path).lines():
            if pair_id := _ID.search(_TAG.sub("", line)):
                tags = _TAG.findall(line)
                tags_of[pair_id[0]] = [tag.strip().replace("_", " ").lower() for tag in tags]
    return files


def tagged_rows(
    folder: Path, ids_of: Mapping[str, Sequence[str]], all_tags: bool
) -> tuple[dict[str, Groups], list[str]]:
    """For each data set that has a tag file, its rows by phenomenon; and what was left out."""
    found, notes = {}, []
    for path, tags_of in read_annotations(folder).items():
        shared = {name: len(tags_of.keys() & set(ids)) for name, ids in ids_of.items()}
        name = max(shared, key=shared.__getitem__)
        if not shared[name] or shared[name] < _LEAST_SHARE_FOUND * len(tags_of):
            # Runs that were scored on the other dev set alone have no use for this file.
            if all(
                "matched" in n and _is_mismatched(n) != _is_mismatched(path.name) for n in ids_of
            ):
                continue
            raise UserError(
                f"{path}: only {shared[name]} of its {len(tags_of)} ids are in a dev set of these"
                " runs; MultiNLI 0.9 and 1.0 number their pairs differently"
            )
        chosen = {i: tags for i, tags in tags_of.items() if len(tags) == 1 or (tags and all_tags)}
        counts = Counter(ids_of[name])
        groups = defaultdict(list)
        for row, pair_id in enumerate(ids_of[name]):
            for tag in set(chosen.get(pair_id, [])) if counts[pair_id] == 1 else ():
                groups[tag].append(row)
        found[name] = dict(sorted(groups.items()))
        repeated, absent = sum(counts[i] > 1 for i in chosen), sum(i not in counts for i in chosen)
        notes.append(
            f"{name}: {len(chosen) - repeated - absent} of {len(chosen)} tagged pairs; left out"
            f" are {repeated} whose id matches several rows and {absent} whose id matches none."
        )
    return found, notes


def _is_mismatched(name: str) -> bool:
    return "mismatched" in name
