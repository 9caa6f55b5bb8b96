"""Characters that look like Python's punctuation and are not. The kit and the grader name them."""

import re
import unicodedata

from heldout.messages import say

# What Chinese and Japanese keyboards and word processors type for ASCII punctuation.
PLAIN_FOR = dict(zip("。、【】「」《》“”‘’−–—×", ".,[][]<>\"\"''---*")) | {
    chr(ord(sign) + 0xFEE0): sign for sign in "!\"#%&'()*+,-./:;<=>?@[\\]^{|}~0123456789"
}
_ODD_SPACES = {"\u3000": say("full-width space"), "\u00a0": say("no-break space")}
LOOKALIKE = re.compile("[" + "".join([*PLAIN_FOR, *_ODD_SPACES]) + "]")


def lookalike_fault(character: str) -> str:
    """Return a message that says what to type instead of a character that LOOKALIKE found."""
    if character in _ODD_SPACES:
        space, code = _ODD_SPACES[character], ord(character)
        return say("a {space} (U+{code:04X}) must be an ordinary space", space=space, code=code)
    both = {"typed": character, "plain": PLAIN_FOR[character]}
    if unicodedata.east_asian_width(character) in "FW":
        return say("the full-width character {typed} must be a plain {plain!r}", **both)
    return say("the typographic character {typed} must be a plain {plain!r}", **both)
