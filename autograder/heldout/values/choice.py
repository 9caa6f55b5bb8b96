"""Reading the answer to a multiple-choice question."""

import unicodedata


def read_choice(value: object, choices: str) -> str | None:
    """The letter meant by "b", "B", " (b) ", "b." or ["b"]; None if it is not one of `choices`."""
    if isinstance(value, (list, tuple, set)) and len(value) == 1:
        (value,) = value
    if not isinstance(value, str):
        return None
    letter = unicodedata.normalize("NFKC", value).strip(" \t\n()[].。'\"“”‘’").lower()
    return letter if letter in list(choices) else None


def choices_text(choices: str) -> str:
    quoted = [f'"{letter}"' for letter in choices]
    return f"{', '.join(quoted[:-1])} or {quoted[-1]}"
