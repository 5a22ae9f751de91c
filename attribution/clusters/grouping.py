"""Sorting the wordings of one symptom into patterns, and patterns into groups. Plain Python, with no database."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from heapq import nlargest
from typing import NamedTuple

from attribution.clusters import slots, variants
from attribution.clusters.vocabulary import NEGATIONS
from attribution.clusters.wording import CODE, VALUE, WILDCARD, Tokens, tokens, width

# How many words a wildcard stands for without fresh evidence.
WILDCARD_WIDTH = 2
# These keep the work for one new wording constant, however many patterns there are.
RECENT_LEARNED_FROM = 3000
LARGEST_COMPARED = 150


@dataclass(eq=False)
class Group:
    """A cluster, stored or still to be."""

    id: int | None = None
    # Someone has merged, split, named or decided it.
    is_curated: bool = False


@dataclass(eq=False)
class Shape:
    """A pattern, stored or still to be."""

    wording: str
    size: int
    group: Group
    id: int | None = None

    @cached_property
    def tokens(self) -> Tokens:
        return tokens(self.wording)

    @cached_property
    def gist(self) -> variants.Gist:
        return variants.gist(self.wording)


class Placement(NamedTuple):
    shapes: dict[str, Shape]
    # Earlier shapes that have turned out to be instances of a more general one.
    absorbed: dict[Shape, Shape]


@dataclass
class _Node:
    shape: Shape | None = None
    children: dict[str, "_Node"] = field(default_factory=dict)


class Catalogue:
    """The known patterns of one symptom."""

    def __init__(self, shapes: Iterable[Shape] = ()) -> None:
        self._exact: dict[Tokens, Shape] = {}
        self._by_words: dict[frozenset[str], Shape] = {}
        self._general = _Node()
        for shape in shapes:
            self._add(shape)

    def find(self, wording: str) -> Shape | None:
        """The most specific pattern that fits."""
        words = tokens(wording)
        return self._exact.get(words) or _descend(self._general, words, 0, set())

    def place(self, runs: Mapping[str, int]) -> Placement:
        """Give each wording a shape, learning new ones where none fits."""
        shapes = {wording: shape for wording in runs if (shape := self.find(wording))}
        for wording, shape in shapes.items():
            shape.size += runs[wording]
        fresh = {wording: count for wording, count in runs.items() if wording not in shapes}
        learned = self._learn(fresh) if fresh else Placement({}, {})
        shapes = {wording: learned.absorbed.get(shape, shape) for wording, shape in shapes.items()}
        return Placement(shapes | learned.shapes, learned.absorbed)

    def _learn(self, fresh: dict[str, int]) -> Placement:
        leaders = nlargest(LARGEST_COMPARED, self._exact.values(), key=lambda shape: shape.size)
        known = list(dict.fromkeys([*leaders, *list(self._exact.values())[-RECENT_LEARNED_FROM:]]))
        general = slots.generalise({shape.wording: max(shape.size, 1) for shape in known} | fresh)
        instances: dict[Tokens, list[Shape]] = defaultdict(list)
        for shape in known:
            if (wider := tokens(general[shape.wording])) != shape.tokens:
                instances[wider].append(shape)
        arrivals: dict[Tokens, Counter[str]] = defaultdict(Counter)
        for wording, count in fresh.items():
            arrivals[tokens(general[wording])][wording] = count
        # Only a group's largest shape attracts variants, so that variants of variants cannot chain two failures.
        heads: dict[Group, Shape] = {}
        for leader in leaders:
            heads.setdefault(leader.group, leader)
        placement = Placement({}, {})
        for words, counts in sorted(arrivals.items(), key=lambda entry: (-entry[1].total(), entry[0])):
            earlier = [shape for shape in instances[words] if shape.tokens not in arrivals]
            wording = general[counts.most_common(1)[0][0]]
            shape = self._exact.get(words) or self._create(wording, earlier, heads)
            shape.size += counts.total()
            placement.shapes.update(dict.fromkeys(counts, shape))
            for instance in earlier:
                if not instance.group.is_curated:
                    shape.size += instance.size
                    placement.absorbed[instance] = shape
        for instance in placement.absorbed:
            self._remove(instance)
        return placement

    def _create(self, wording: str, instances: list[Shape], heads: dict[Group, Shape]) -> Shape:
        shape, replaced = Shape(wording, 0, Group()), set(instances)
        earliest = min((instance.group for instance in instances), key=_seniority, default=None)
        for instance in instances:
            if heads.get(instance.group) is instance:
                del heads[instance.group]
        kin = self._nearest(shape, heads.values(), replaced)
        if earliest and (earliest.is_curated or not kin):
            shape.group = earliest
        elif kin:
            shape.group = kin.group
        if len(heads) < 2 * LARGEST_COMPARED:
            heads.setdefault(shape.group, shape)
        self._add(shape)
        return shape

    def _nearest(self, shape: Shape, heads: Iterable[Shape], replaced: set[Shape]) -> Shape | None:
        words = shape.gist.words
        rivals = [head for head in heads if (theirs := head.gist.words) <= words or words <= theirs]
        if (twin := self._by_words.get(words)) and twin not in replaced:
            rivals.append(twin)
        near = [(gap, rival) for rival in rivals if (gap := variants.distance(shape.gist, rival.gist)) is not None]
        return min(near, key=lambda entry: entry[0])[1] if near else None

    def _add(self, shape: Shape) -> None:
        self._exact[shape.tokens] = shape
        self._by_words.setdefault(shape.gist.words, shape)
        if WILDCARD in shape.tokens:
            self._node(shape).shape = shape

    def _remove(self, shape: Shape) -> None:
        del self._exact[shape.tokens]
        if self._by_words.get(shape.gist.words) is shape:
            del self._by_words[shape.gist.words]
        if WILDCARD in shape.tokens:
            self._node(shape).shape = None

    def _node(self, shape: Shape) -> _Node:
        node = self._general
        for token in shape.tokens:
            node = node.children.setdefault(token, _Node())
        return node


def _seniority(group: Group) -> tuple[bool, bool, int]:
    return not group.is_curated, group.id is None, group.id or 0


def _descend(node: _Node, words: Tokens, place: int, tried: set[tuple[int, int]]) -> Shape | None:
    if place == len(words):
        return node.shape
    if (id(node), place) in tried:
        return None
    tried.add((id(node), place))
    if (child := node.children.get(words[place])) and (shape := _descend(child, words, place + 1, tried)):
        return shape
    if child := node.children.get(WILDCARD):
        for end in range(place + 1, len(words) + 1):
            filler = words[place:end]
            if width(filler) > WILDCARD_WIDTH or filler[-1][0] == CODE or filler[-1] in NEGATIONS:
                break
            if (len(filler) == 1 or VALUE not in filler) and (shape := _descend(child, words, end, tried)):
                return shape
    return None
