"""A person as a roster, a sheet or a download describes them."""

from msgspec import Struct, structs

from heldout.students.names import loose_id, unpadded

# A kind of identifier, and its value. The kinds are:
#   sid, id, login, email    a student number, a column headed "id", a login and an email address
#   participant, anonymous   a platform's number for them in one assignment
#   group, alias             their team in a worksheet, and the word that it shows for their name
#   file, folder             a name that someone typed for their work, or for a folder around it
#   unnamed                  the place of a file that is named only after the assignment
#   row                      their place among namesakes, on a roster that has only names
#   former name              a name that they had on an earlier roster
# Any other kind is the key of a platform, and the value is that platform's own number for them.
Identifier = tuple[str, str]

NUMBER_KINDS = ("sid", "id")
SCHOOL_ID_KINDS = (*NUMBER_KINDS, "login", "email")
FOR_ONE_ASSIGNMENT = ("participant", "anonymous", "group", "alias", "unnamed", "folder")
_OWN_KINDS = {*SCHOOL_ID_KINDS, *FOR_ONE_ASSIGNMENT, "file", "row", "former name"}


def is_platform_id_kind(kind: str) -> bool:
    """Return whether identifiers of that kind are a platform's own numbers for its users."""
    return kind not in _OWN_KINDS


def is_lasting_kind(kind: str) -> bool:
    """Return whether an identifier of that kind stays a person's for the whole term."""
    return kind in SCHOOL_ID_KINDS or is_platform_id_kind(kind)


class Person(Struct, frozen=True, array_like=True):
    """A person's id, name and other identifiers."""

    id: str = ""  # empty if they have only a number that holds for one assignment
    name: str = ""
    identifiers: tuple[Identifier, ...] = ()  # of each kind, the newest comes last
    is_listed: bool = False  # a roster or a sheet describes them, and not only a download

    def values(self, *kinds: str) -> list[str]:
        """Return the person's identifiers of those kinds."""
        return [value for kind, value in self.identifiers if kind in kinds]

    @property
    def lasting_ids(self) -> list[str]:
        """Return the identifiers that stay the person's for the whole term."""
        return [value for kind, value in self.identifiers if is_lasting_kind(kind)]

    @property
    def platform_ids(self) -> list[str]:
        """Return the person's user ids on learning platforms."""
        return [value for kind, value in self.identifiers if is_platform_id_kind(kind)]

    @property
    def names(self) -> list[str]:
        """Return the person's current name, and then any former ones."""
        return [name for name in (self.name, *self.values("former name")) if name]

    @property
    def label(self) -> str:
        """Return the id to show for the person in the current assignment."""
        return self.id or next(iter(self.values("participant", "anonymous")), self.name)

    def __str__(self) -> str:
        return f"{self.label} ({self.name})" if self.name not in ("", self.label) else self.label

    def without(self, *kinds: str) -> "Person":
        """Return the same person with no identifiers of those kinds."""
        kept = tuple(each for each in self.identifiers if each[0] not in kinds)
        return structs.replace(self, identifiers=kept)

    def updated(self, newer: "Person") -> "Person":
        """Return this person with what a later roster or download says about them.

        Earlier names and identifiers are kept, so that earlier files and sheets still match.
        """
        if (newer.id, newer.name, newer.identifiers) == (self.id, self.name, self.identifiers):
            return newer if newer.is_listed else self
        # A later worksheet replaces the number and the team that an earlier one gave.
        old = self.without("participant", "group") if newer.values("participant") else self
        name = (newer.name or self.name) if newer.is_listed else (self.name or newer.name)
        former = [("former name", self.name)] if self.is_listed and name != self.name != "" else []
        kept = [each for each in (*old.identifiers, *former) if each not in newer.identifiers]
        identifiers = tuple(dict.fromkeys([*kept, *newer.identifiers]))
        return Person(self._next_id(newer), name, identifiers, self.is_listed or newer.is_listed)

    def merged_with(self, other: "Person") -> "Person":
        """Return this person with the identifiers of another row that turned out to be theirs."""
        if other.is_listed:
            gained = [*other.identifiers, *(("former name", name) for name in other.names)]
        else:  # a name that was typed once, or a team's number, says nothing of later work
            gained = [each for each in other.identifiers if is_lasting_kind(each[0])]
        identifiers = tuple(dict.fromkeys([*gained, *self.identifiers]))
        is_listed = self.is_listed or other.is_listed
        return Person(self.id or other.id, self.name or other.name, identifiers, is_listed)

    def _next_id(self, newer: "Person") -> str:
        """Return the id to use after an update: the first roster's, until a roster corrects it."""
        if not self.id or unpadded(newer.id) == self.id:  # a spreadsheet had dropped its zeros
            return newer.id
        for kind in NUMBER_KINDS if newer.is_listed else ():
            numbers = newer.values(kind)
            if numbers and self.id in self.values(kind):
                return self.id if loose_id(self.id) in map(loose_id, numbers) else numbers[0]
        return self.id
