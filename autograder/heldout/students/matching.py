"""Deciding which student a file or a row of a sheet belongs to, without guessing.

It is a student's if it carries the platform's id for them, their student number or their email
address, or if all that is left of its name is their login or their whole name. Where it agrees
with a student on some of these and differs on others, more must agree than differ. Anything
looser is a suggestion, which a person has to accept.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from heldout.students.names import (
    folded,
    is_personal_word,
    name_words,
    spellings,
    unaccented,
    unpadded,
    without_copy_marks,
)
from heldout.students.person import (
    NUMBER_KINDS,
    SCHOOL_ID_KINDS,
    Identifier,
    Person,
    is_lasting_kind,
    is_platform_id_kind,
)

MAX_SUGGESTIONS = 5

# A school's identifiers turn up under any of these kinds, so each is compared with all of them.
_INSTITUTIONS = (*SCHOOL_ID_KINDS, "file")
_WORD = re.compile(r"[a-z0-9]+|作业|副本|(?:(?!作业|副本)[^\W_a-z0-9])+")
_MAX_WORDS = 30  # of a file's name

# What an identifier is looked up by: the group of kinds that it is compared with, and its value.
_Key = tuple[str, str]


@dataclass(frozen=True)
class Match:
    """The owner of a file or a row. Students are given by their keys in the directory."""

    students: tuple[int, ...] = ()  # its owner, or every member of a team
    candidates: tuple[int, ...] = ()  # if it has no owner, the students who fit partly or equally
    by: Literal["", "identifier", "name", "team"] = ""
    margin: float = 0  # how much more agrees than differs


class StudentIndex:
    """The students by their keys, with the indexes that find them in one assignment."""

    def __init__(self, people: Mapping[int, Person], assignment: str) -> None:
        self.people: dict[int, Person] = {}
        self.assignment = assignment
        self._holders: dict[_Key, set[int]] = defaultdict(set)
        self._named: dict[str, set[int]] = defaultdict(set)
        self._platforms: set[str] = set()  # the platforms for which any student has an id
        for key, person in people.items():
            self.add(key, person)

    def add(self, key: int, person: Person) -> None:
        """Add a student, and index their identifiers and names."""
        self.people[key] = person
        self._platforms.update(kind for kind, _ in person.identifiers if is_platform_id_kind(kind))
        for identifier in person.identifiers:
            for each in _index_keys(identifier):
                if each[0] != "mailbox" or not person.values("login"):
                    self._holders[each].add(key)
        for name in person.names:
            for spelling in spellings(name):
                self._named[spelling].add(key)

    def match(self, person: Person) -> Match:
        """Return the student or team whom `person` is, or else the candidates.

        `person` is what a file's name or a sheet's row says about its owner.
        """
        if person.values("participant") and not person.is_listed and not person.lasting_ids:
            return self._match_numbered_folder(person)
        named = self._with_name(*person.names)
        sharing = {k for each in person.identifiers for k in self._sharing(each)}
        margins = {key: self._margin(person, key, named) for key in sharing}
        best = max(margins.values(), default=0)
        if best > 0:
            return _match_if_unique(
                [key for key in margins if margins[key] == best], "identifier", best
            )
        if sharing:
            return Match(candidates=tuple(sorted(sharing | named)))
        for name in person.values("file", "folder"):
            whole = list(self._holders_of_span(name))
            match = _match_if_unique(whole, "identifier") if whole else self._match_typed(name)
            if match.students or match.candidates:
                return match
        return self._match_name(person, named)

    def match_all(self, people: Sequence[Person], are_distinct: bool = False) -> list[Match]:
        """Match several people. Where different ones fit one student, only the best fit holds.

        A sheet's rows are different people, and so are a platform's users. Two typed names need
        not be, unless the caller knows that they `are_distinct`.
        """
        matches = [self.match(person) for person in people]
        rivals: dict[int, list[float]] = defaultdict(list)
        contested = [
            len(match.students) == 1
            and match.by != "team"
            and (are_distinct or person.is_listed or (match.by == "name" and bool(person.name)))
            for person, match in zip(people, matches)
        ]
        for match, is_contested in zip(matches, contested):
            if is_contested:
                rivals[match.students[0]].append(match.margin)
        return [
            Match(candidates=match.students)
            if is_contested and sum(m >= match.margin for m in rivals[match.students[0]]) > 1
            else match
            for match, is_contested in zip(matches, contested)
        ]

    def same_as(self, person: Person) -> list[int]:
        """Return the students who share an identifier with `person`, and do not conflict with them.

        The list is empty if any two of those students conflict with each other.
        """
        named = self._with_name(person.name)
        sharing = sorted({key for each in person.identifiers for key in self.holders(each)})
        keys = [
            k
            for k in sharing
            if not self._differing(person, k) and self._margin(person, k, named) > 0
        ]
        is_one = not any(self._differing(self.people[one], other) for one in keys for other in keys)
        return keys if is_one else []

    def holders(self, identifier: Identifier) -> set[int]:
        """Return the students who match this identifier, and have one of the same kind."""
        return {key for key in self._sharing(identifier) if self.people[key].values(identifier[0])}

    def suggest(self, person: Person) -> tuple[int, ...]:
        """Return the students whom an unmatched person most resembles, unless there are many."""
        match = self.match(person)
        found: Iterable[int] = match.students or match.candidates
        if not found:
            texts = [person.name, *person.values("file", "folder", *_INSTITUTIONS)]
            words = {word for text in texts for word in self._personal_words(text)}
            shared = Counter(key for word in words for key in self._by_word.get(word, ()))
            most = max(shared.values(), default=0)
            found = [key for key in shared if shared[key] == most] or {
                key
                for word in words
                for typo in _typos(word)
                for key in self._by_typo.get(typo, ())
            }
        keys = tuple(sorted(found))
        return keys if len(keys) <= MAX_SUGGESTIONS else ()

    def find(self, typed: str) -> list[int]:
        """Return the students whose identifier or whole name a person has typed."""
        kinds = {"file", "participant", "anonymous", *self._platforms}
        found = {key for kind in kinds for key in self._sharing((kind, typed.strip()))}
        return sorted(found or self._with_name(typed))

    def _with_name(self, *names: str) -> set[int]:
        """Return the students who have any of these names, whichever part comes first."""
        forms = (spelling for name in names for spelling in spellings(name))
        return {key for spelling in forms for key in self._named.get(spelling, ())}

    def _sharing(self, identifier: Identifier) -> set[int]:
        """Return the students who have the identifier, trying its exact spelling first."""
        kind = identifier[0]
        for is_loose, lookup in enumerate(_lookups(identifier, self._platforms)):
            found = {key for each in lookup for key in self._holders.get(each, ())}
            if is_loose and _is_strong_kind(kind):  # one of that kind would have matched exactly
                found = {key for key in found if not self.people[key].values(kind)}
            if found:
                return found
        return set()

    def _margin(self, person: Person, key: int, named: set[int]) -> float:
        """Score how well `person` fits student `key`: the ids that agree, less those that differ.

        The name counts too. `named` has the students who have the person's name.
        """
        student = self.people[key]
        agreeing = {kind for kind, id_ in person.identifiers if key in self._sharing((kind, id_))}
        margin = sum(
            1 + (_is_strong_kind(kind) and bool(student.values(kind))) for kind in agreeing
        )
        margin -= len(self._differing(person, key) - agreeing)
        if key in named:
            return margin + 1
        both_listed = person.is_listed and student.is_listed
        is_anothers_name = named and student.names
        return margin - bool(is_anothers_name or (both_listed and _names_differ(person, student)))

    def _differing(self, person: Person, key: int) -> set[str]:
        """Return the kinds of identifier in which `person` and student `key` conflict."""
        student = self.people[key]
        kinds = {kind for kind, _ in person.identifiers if _is_unique(kind)}
        return {
            kind
            for kind in kinds
            if student.values(kind)
            and not any(key in self._sharing((kind, id_)) for id_ in person.values(kind))
        }

    def _match_name(self, person: Person, named: set[int]) -> Match:
        """Match by name, for a person whose identifiers no student shares."""
        fitting = [key for key in named if not self._differing(person, key)]
        if named or person.is_listed:
            return (
                _match_if_unique(fitting, "name")
                if fitting
                else Match(candidates=tuple(sorted(named)))
            )
        # A download may put the login before the name.
        has_words = person.platform_ids and " " in person.name
        match = self._match_typed(person.name) if has_words else Match()
        is_another = any(self._differing(person, key) for key in match.students)
        return Match(candidates=match.students) if is_another else match

    def _match_numbered_folder(self, person: Person) -> Match:
        """Match a folder numbered for a participant or a group. Its name tells which."""
        named, name = self._with_name(person.name), folded(person.name)
        numbered = {key for id_ in person.identifiers for key in self._sharing(id_)}
        aliased = self._holders.get(("alias", name), set())
        if sure := numbered & (named | aliased):
            return _match_if_unique(sure, "identifier")
        if team := self._holders.get(("group", name)):
            exact = {key for key in team if person.name in self.people[key].values("group")}
            groups = {group for key in team for group in self.people[key].values("group")}
            if exact or len(groups) == 1:
                return Match(tuple(sorted(exact or team)), by="team")
        match = self._match_name(person, named)
        return (
            match if match.students else Match(candidates=tuple(sorted(team or named | numbered)))
        )

    def _match_typed(self, typed: str) -> Match:
        """Match a name that someone typed, such as `hw3_2023010031_final` or `Ames, Ann (1)`."""
        text = unaccented(without_copy_marks(typed))
        found = list(_WORD.finditer(text))[:_MAX_WORDS]
        words = [word[0] for word in found]
        personal = {i for i, word in enumerate(words) if self._is_personal(word)}
        by_id: dict[int, set[int]] = defaultdict(set)  # positions in `words`, by student
        by_name: dict[int, set[int]] = defaultdict(set)
        for start in range(len(words)):
            for end in range(start, len(words)):
                span, places = text[found[start].start() : found[end].end()], range(start, end + 1)
                is_cut_short = "@" in span and re.match(r"\.[a-z]{2}\b", text[found[end].end() :])
                for key in () if is_cut_short else self._holders_of_span(span):
                    is_id = "@" in span or _is_student_number(span, self.people[key])
                    (by_id if is_id else by_name)[key].update(places)
                for key in self._named.get("".join(words[start : end + 1]), ()):
                    by_name[key].update(places)
        if by_id:
            return self._match_embedded_id(by_id, by_name, words, personal)
        whole = {
            key: len(places)
            for key, places in by_name.items()
            if places & personal
            and all(words[i].isdigit() and not self._has_number(key) for i in personal - places)
        }
        longest = [key for key in whole if whole[key] == max(whole.values())]
        return _match_if_unique(longest, "name") if whole else Match()

    def _match_embedded_id(
        self,
        by_id: dict[int, set[int]],
        by_name: dict[int, set[int]],
        words: list[str],
        personal: set[int],
    ) -> Match:
        """Match a typed name that holds a student's number or email, unless it names another too.

        For each student, `by_id` has the positions in `words` of their number or email, and
        `by_name` those of their name or login. `personal` has the positions of the words that could
        name anyone.
        """
        owners = [k for k in by_id if not any(by_id[k] < other for other in by_id.values())]
        if len(owners) > 1:
            return Match(candidates=tuple(sorted(owners)))
        (owner,) = owners
        rest = personal - by_id[owner] - by_name[owner]
        others = {key for key in by_name if key != owner and by_name[key] & rest}
        bearers = [self._by_word.get(words[place], set()) for place in rest]
        if not by_name[owner] and not any(owner in each for each in bearers):
            others = others or set().union(*bearers)
        # In `mary_ann@example.edu`, the address may begin at either word.
        is_address = any("@" in id_ for id_ in self.people[owner].lasting_ids)
        before = min(by_id[owner]) - 1
        is_unsure = is_address and len(by_id[owner]) > 2 and before in rest
        if others or (is_unsure and owner not in self._by_word.get(words[before], ())):
            return Match(candidates=tuple(sorted({owner, *others})))
        return Match((owner,), by="identifier")

    def _holders_of_span(self, span: str) -> Iterator[int]:
        """Yield the students who have `span` as an identifier, unless they have no lasting id."""
        for key in self._sharing(("file", span)):
            if self.people[key].lasting_ids:
                yield key

    def _has_number(self, key: int) -> bool:
        """Return whether the student has a student number or an id."""
        return bool(self.people[key].values(*NUMBER_KINDS))

    def _is_personal(self, word: str) -> bool:
        """Return whether a word can say whose a file is. A short number is a version or a date."""
        return is_personal_word(word, self.assignment) and not (word.isdigit() and len(word) < 5)

    def _personal_words(self, text: str) -> list[str]:
        """Return the words of `text` that could name a person, leaving out an email's domain."""
        words = _WORD.findall(unaccented(text.partition("@")[0]))
        return [word for word in words if is_personal_word(word, self.assignment) and len(word) > 1]

    @cached_property
    def _by_word(self) -> dict[str, set[int]]:
        """Index the students by each word of their names, logins and email addresses."""
        index = defaultdict(set)
        for key, person in self.people.items():
            for text in (*person.names, *person.values("login", "email")):
                for word in self._personal_words(text):
                    index[word].add(key)
        return index

    @cached_property
    def _by_typo(self) -> dict[str, set[int]]:
        """Index the students by their ids and whole names, with any one character left out."""
        index = defaultdict(set)
        for key, person in self.people.items():
            ids = (folded(id_.partition("@")[0]) for id_ in person.lasting_ids)
            for text in (*ids, *spellings(person.name)):
                for typo in _typos(text):
                    index[typo].add(key)
        return index


def search_text(person: Person) -> str:
    """Return the person's ids and names as one normalised string, for searching."""
    ids = map(unaccented, [person.label, *person.lasting_ids])
    return " ".join([*dict.fromkeys(ids), *(s for n in person.names for s in sorted(spellings(n)))])


def fits_search(query: str, text: str) -> bool:
    """Return whether each word of a search is in a person's `search_text`."""
    return all(w in text or folded(w) in text for w in unaccented(query).replace(",", " ").split())


def _is_unique(kind: str) -> bool:
    """Return whether a person has only one id of this kind, so that two ids mean two people."""
    return is_lasting_kind(kind) or kind in ("participant", "anonymous", "row")


def _is_strong_kind(kind: str) -> bool:
    """Return whether ids of this kind never coincide by chance, as two numberings may.

    A match on such an id counts double.
    """
    return kind == "email" or is_platform_id_kind(kind)


def _index_keys(identifier: Identifier) -> Iterator[_Key]:
    """Yield the keys under which a student who has the identifier is indexed."""
    kind, value = identifier
    if kind in ("group", "alias"):
        yield kind, folded(value)
    elif kind == "anonymous":  # the only kind that tells capitals from small letters
        yield kind, value
    elif kind not in ("former name", "folder"):
        text = unaccented(value)
        if kind in ("id", "file"):  # either may hold a platform's number
            yield "any number", text
        yield "institution" if kind in _INSTITUTIONS else kind, text
        if kind in _INSTITUTIONS:
            yield "mailbox" if "@" in text else "unpadded", unpadded(text.partition("@")[0])


def _lookups(identifier: Identifier, platforms: set[str]) -> Iterator[list[_Key]]:
    """Yield the keys that find an identifier's holders, the surest first."""
    kind, value = identifier
    text = unaccented(value)
    if kind in _INSTITUTIONS:
        numbers = [(each, unpadded(text)) for each in platforms if kind in ("id", "file")]
        yield [("institution", text), *numbers]
        # A spreadsheet drops leading zeros, and a login is the first half of an email address.
        login = unpadded(text.partition("@")[0])
        yield [("unpadded", login), *([] if "@" in text else [("mailbox", login)])]
    elif kind not in ("group", "alias", "former name", "folder"):
        yield [(kind, value if kind == "anonymous" else text)]
        if is_platform_id_kind(kind):
            yield [("any number", text)]


def _match_if_unique(
    keys: Iterable[int], by: Literal["identifier", "name"], margin: float = 0
) -> Match:
    """Return a match if there is exactly one key, and otherwise the keys as candidates."""
    found = tuple(sorted(keys))
    return Match(found, by=by, margin=margin) if len(found) == 1 else Match(candidates=found)


def _is_student_number(text: str, student: Person) -> bool:
    """Return whether `text` is the student's number, and too long to be a version or a login."""
    numbers = {
        unpadded(unaccented(id_)) for id_ in (*student.values(*NUMBER_KINDS), *student.platform_ids)
    }
    is_long = len(text) >= (4 if text.isdigit() else 3)
    return is_long and unpadded(text) in numbers and any(map(str.isdigit, text))


def _names_differ(one: Person, other: Person) -> bool:
    """Return whether two people have names in the same script, and no word of them in common."""
    pairs = [(ours, theirs) for ours in one.names for theirs in other.names]
    alike = [(a, b) for a, b in pairs if folded(a).isascii() == folded(b).isascii()]
    return bool(alike) and all(set(name_words(a)).isdisjoint(name_words(b)) for a, b in alike)


def _typos(word: str) -> set[str]:
    """Return the word, and the word with each of its characters left out in turn."""
    return {word, *(word[:i] + word[i + 1 :] for i in range(len(word)))} if len(word) > 2 else set()
