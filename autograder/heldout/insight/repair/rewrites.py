"""The small changes to one line that mend common slips. None is about a particular task.

Each comes with how unlikely it is, from 0 for the commonest kinds of slip to about 4.
"""

import ast
import builtins
import difflib
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from heldout.insight.repair.lines import Part, names_in, part_of, renamed
from heldout.insight.repair.model import Origin
from heldout.insight.repair.stock import HOLE, Scope, Stock
from heldout.insight.repair.wraps import Guess, wraps

_SIGNS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.MatMult: "@",
    ast.BitXor: "^",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.And: "and",
    ast.Or: "or",
}
# Things that are taken for one another.
_LIKE_SIGNS = (
    *("+ - * /", "/ // %", "* ** @", "^ **", "& |", "< <= > >= == !=", "== != in not_in"),
    *("is is_not == !=", "and or"),
)
_LIKE_FUNCTIONS = (
    *("min max", "argmin argmax", "min argmin", "max argmax", "minimum maximum", "max maximum"),
    *("min minimum", "sum mean", "mean median", "sum max", "sum cumsum prod", "sum len", "any all"),
    *("std var", "floor ceil round", "log log2 log10 log1p exp", "sqrt square abs", "sin cos"),
    *("zeros ones empty eye", "zeros_like ones_like", "sort argsort", "dot outer multiply"),
    *("hstack vstack column_stack concatenate", "tile repeat", "solve lstsq", "inv pinv"),
    *("append extend add remove", "pop remove", "index count", "list tuple set sorted"),
    *("int float round", "range enumerate", "combinations permutations product", "comb perm"),
    *("array asarray", "keys values items", "lower upper", "sort reverse", "diag trace"),
    *("shape size", "floor_divide divide", "isclose allclose"),
)
_KEYWORDS = {
    "sum mean min max std var median argmin argmax any all prod cumsum norm sort argsort diff "
    "concatenate stack delete unique repeat append average": ("axis=0", "axis=1"),
    "sum mean min max std norm": ("keepdims=True", "axis=1, keepdims=True"),
    "std var": ("ddof=1",),
    "argsort": ("kind='stable'",),
    "sort sorted": ("reverse=True",),
    "array asarray full zeros": ("dtype=float",),
}
_MODULES = ("np", "math", "np.linalg")
_LOOSE = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Attribute, ast.Subscript)


def rewrites(code: str, scope: Scope) -> Iterator[tuple[str, float, Origin]]:
    """Yield each changed version of one line, with its odds and whose code it borrows."""
    line = part_of(code)
    for text, odds in _of_statement(line, scope):
        yield text, odds, "none"
    yield from _of_two_variables(line, scope)
    for parent in line.walk():
        for part in parent.children:
            if part.text in _MODULES:
                continue
            before, after = code[: part.start], code[part.end :]
            if isinstance(parent.node, _LOOSE) and not _is_index(part):
                before, after = before + "(", ")" + after
            for text, odds in _of_part(part, parent, scope):
                yield before + text + after, odds, "none"
            for text, odds, origin in _borrowed(part, parent, scope.stock):
                yield before + text + after, odds, origin


def with_other_defaults(head: str, scope: Scope) -> Iterator[str]:
    """A function's own settings, such as `tol=0.001`, are in its head."""
    for found in re.finditer(r"(?<==)(True|False|\d+(\.\d+)?(e-\d+)?)(?=[,)])", head):
        for text, _ in _of_constant(ast.literal_eval(found[0]), replace(scope, names=())):
            yield head[: found.start()] + text + head[found.end() :]


def _is_index(part: Part) -> bool:
    """`1:` or `:, 0`, which can stand only in square brackets."""
    return isinstance(part.node, (ast.Slice, ast.Tuple)) and part.is_tight


def _can_stand(part: Part) -> bool:
    return not _is_index(part) and part.text not in _MODULES


def _is_callee(part: Part, parent: Part) -> bool:
    return isinstance(parent.node, ast.Call) and part.node is parent.node.func


def _is_value(part: Part, parent: Part) -> bool:
    is_read = isinstance(getattr(part.node, "ctx", ast.Load()), ast.Load)
    is_dropped = isinstance(parent.node, ast.Expr)
    return is_read and not (is_dropped or _is_index(part) or _is_callee(part, parent))


def _is_several_results(part: Part, parent: Part) -> bool:
    return isinstance(part.node, ast.Tuple) and isinstance(parent.node, ast.Return)


def _alike(word: str, families: Sequence[str]) -> list[str]:
    word = word.replace(" ", "_")
    found = (other for family in map(str.split, families) if word in family for other in family)
    return [other for other in dict.fromkeys(found) if other != word]


def _of_statement(line: Part, scope: Scope) -> Iterator[Guess]:
    code, parts = line.text, [child.text for child in line.children]
    match line.node:
        case ast.AugAssign(op=operator):
            sign = _SIGNS[type(operator)]
            yield f"{parts[0]} = {parts[0]} {sign} {line.children[1].operand}", 0
            yield from ((f"{parts[0]} {s}= {parts[1]}", 0.5) for s in ["", *"+-*/"] if s != sign)
            yield f"{parts[0]}.append({parts[1]})", 1
        case ast.Assign() if len(parts) == 2:
            yield from ((f"{parts[0]} {sign}= {parts[1]}", 1) for sign in "+-*")
            yield from [(parts[1], 1), (f"{parts[1]} = {parts[0]}", 2), (f"return {parts[1]}", 2)]
            yield f"{parts[0]}.append({parts[1]})", 2
        case ast.Expr(value):
            inner = [child.text for child in line.children[0].children]
            yield f"return {code}", 1
            yield from ((f"{name} = {code}", 1.5) for name in scope.names)
            if code.startswith("print(") and len(inner) > 1:
                yield from [(f"return {', '.join(inner[1:])}", 0), (f"return {inner[-1]}", 0.5)]
            if isinstance(value, ast.Compare):
                yield code.replace(" == ", " = ", 1), 0
            if isinstance(value, ast.BinOp):
                yield f"{inner[0]} {_SIGNS[type(value.op)]}= {inner[1]}", 0
            if isinstance(value, ast.Attribute):
                yield f"{code}()", 0
        case ast.Return() | ast.Break() | ast.Continue() | ast.Pass() if code != "else:":
            yield from ((other, 1) for other in ("break", "continue", "return 0", *parts))
            yield from ((f"return {name}", 1.5) for name in scope.names)
            yield from _of_returned_call(line)
        case ast.If() | ast.While():
            yield from ((f"{word} {parts[0]}:", 1) for word in ("if", "elif", "while"))
            yield from [("else:", 1), (line.filled({0: f"not ({parts[0]})"}), 1)]


def _of_returned_call(line: Part) -> Iterator[Guess]:
    """A method that works in place returns None, as in `return a.reverse()`."""
    if found := re.fullmatch(r"return (\w+)\.(sort|reverse)\((.*)\)", line.text):
        name, method, keywords = found.groups()
        in_order = f"sorted({name}, {keywords})" if method == "sort" else f"{name}[::-1]"
        yield f"return {in_order}", 0.5


def _of_part(part: Part, parent: Part, scope: Scope) -> Iterator[Guess]:
    node, children = part.node, part.children
    if _is_callee(part, parent):
        yield from _of_callee(part)
    elif isinstance(node, ast.Name):
        is_unknown = node.id not in scope.names and not hasattr(builtins, node.id)
        close = difflib.get_close_matches(node.id, scope.names, 1) if is_unknown else []
        yield from ((name, 0 if name in close else 1) for name in scope.names)
        yield from ((number, 2) for number in ("0", "1"))
        if node.id in scope.single:  # one count taken for another
            yield from ((f"len({name})", 0.8) for name in scope.names if name in scope.many)
    elif isinstance(node, ast.Constant):
        yield from _of_constant(node.value, scope)
    else:
        # Leaving out a factor, a call, an index or a sign.
        inner = children[isinstance(node, ast.Call) :]
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            inner += children[0].children
        yield from ((child.operand, 0.5) for child in inner if _can_stand(child))
        yield from _of_operation(part)
        yield from _of_brackets(part, scope)
        if _is_value(part, parent) and len(part.labels) < 8:
            yield from ((name, 2) for name in (*scope.names, "0", "1"))
    if _is_value(part, parent) and not _is_several_results(part, parent):
        yield from wraps(part, parent, scope)


def _of_callee(part: Part) -> Iterator[Guess]:
    owner, dot, name = part.text.rpartition(".")
    yield from ((owner + dot + other, 0.5) for other in _alike(name, _LIKE_FUNCTIONS))
    if owner in ("", "np", "math"):
        for other in [name, *_alike(name, _LIKE_FUNCTIONS)]:
            homes = (("np.", np), ("math.", math), ("", builtins))
            yield from ((home + other, 1) for home, module in homes if other in dir(module))
    known = dir({"np": np, "math": math, "np.linalg": np.linalg, "": builtins}.get(owner, list))
    if name not in known:
        yield from ((owner + dot + n, 0.5) for n in difflib.get_close_matches(name, known, 2))


def _of_constant(value: object, scope: Scope) -> Iterator[Guess]:
    if isinstance(value, bool):
        yield str(not value), 0
    elif isinstance(value, (int, float)):
        yield from ((f"({value + step!r})", 0.3) for step in (1, -1))
        yield from ((f"({other!r})", 1) for other in (0, 1, 2, -1, -value, 2 * value))
        if scope.has_reals:
            yield from ((repr(other), 1) for other in (0.5, value / 2, float(value), 4))
            yield from ((other, 2) for other in ("math.inf", "(-math.inf)"))
        if isinstance(value, float) and 0 < value < 0.02:  # a tolerance
            yield from ((f"1e-{digits}", 1) for digits in (6, 8, 9, 10, 12))
        if value >= 5:  # a limit on the turns of a loop
            yield from ((repr(value * times), 1) for times in (10, 100))
    elif isinstance(value, str):
        spellings = (value.lower(), value.strip(), value.replace("_", " "))
        yield from ((repr(other), 0.5) for other in spellings)
    yield from ((other, 1) for other in ("0", "[]", "False") if not value)
    yield from ((name, 1.2) for name in scope.names)


def _of_operation(part: Part) -> Iterator[Guess]:
    node, operands = part.node, [child.operand for child in part.children]
    if isinstance(node, (ast.BinOp, ast.BoolOp, ast.Compare)):
        kinds = node.ops if isinstance(node, ast.Compare) else [node.op] * (len(operands) - 1)
        signs = [_SIGNS[type(kind)] for kind in kinds]
        for place, sign in enumerate(signs):
            for other in _alike(sign, _LIKE_SIGNS):
                changed = [*signs[:place], other.replace("_", " "), *signs[place + 1 :], ""]
                odds = 0 if other.strip("=") == sign.strip("=") else 0.4
                yield " ".join(itertools.chain(*zip(operands, changed))), odds
        if len(operands) > 2:
            for gone in range(len(operands)):
                kept = [operand for place, operand in enumerate(operands) if place != gone]
                yield f" {signs[0 if gone else 1]} ".join(kept), 0.5
        elif signs[0] in ("*", "@"):
            yield f"np.outer({operands[0]}, {operands[1]})", 2.5
        if isinstance(node, ast.Compare) and len(operands) == 2:  # the same slip on both sides
            for around in ("{}[0]", "{}[1]", "abs({})"):
                yield f" {signs[0]} ".join(map(around.format, operands)), 2
    if isinstance(node, (ast.BinOp, ast.Call, ast.Tuple, ast.List, ast.IfExp, ast.Slice)):
        first = int(isinstance(node, ast.Call))
        for a, b in itertools.combinations(range(first, min(len(operands), 6)), 2):
            yield part.filled({a: operands[b], b: operands[a]}), 0.7
    if isinstance(node, ast.BinOp):
        yield from _regrouped(part, _SIGNS[type(node.op)])


def _regrouped(part: Part, sign: str) -> Iterator[Guess]:
    """A bracket in the wrong place."""
    left, right = part.children
    if isinstance(left.node, (ast.BinOp, ast.Call, ast.UnaryOp)):
        for place, child in enumerate(left.children):
            yield left.filled({place: f"({child.operand} {sign} {right.operand})"}), 0.7
    if isinstance(right.node, (ast.BinOp, ast.Call)):
        for place, child in enumerate(right.children):
            yield right.filled({place: f"({left.operand} {sign} {child.operand})"}), 0.7
    if isinstance(left.node, ast.BinOp):
        first, second = (child.operand for child in left.children)
        yield f"{first} {_SIGNS[type(left.node.op)]} ({second} {sign} {right.operand})", 0.2
        last = left.children[1]
        if isinstance(last.node, ast.BinOp):  # as in a * b ** 1 / 2
            inner = last.filled({1: f"({last.children[1].operand} {sign} {right.operand})"})
            yield left.filled({1: f"({inner})"}), 0.4
    yield f"{left.text} {sign} {right.operand}", 0.7
    yield f"{left.operand} {sign} {right.text}", 0.7


def _of_brackets(part: Part, scope: Scope) -> Iterator[Guess]:
    texts = [child.text for child in part.children]
    match part.node:
        case ast.Call():
            yield from _of_call(part, scope)
        case ast.Subscript():
            yield f"{part.children[0].operand}({texts[1]})", 1
            if not _is_index(part.children[1]):
                for index in ("{}:", ":{}", ":, {}"):
                    yield part.filled({1: index.format(texts[1])}), 1.5
        case ast.Slice(lower, upper, None):
            yield from [(f":{text}", 1) for text in texts] + [(f"{text}:", 1) for text in texts]
            yield from ((text, 1) for text in texts)
            for bound in ("1", "-1", *scope.names):
                yield from [(f"{bound}{part.text}", 2)] * (lower is None)
                yield from [(f"{part.text}{bound}", 2)] * (upper is None)
        case ast.Attribute(attr=name):
            yield f"{part.text}()", 1
            yield from ((f"{texts[0]}.{other}", 1) for other in _alike(name, _LIKE_FUNCTIONS))
        case ast.Tuple() | ast.List() | ast.Set():
            yield from [(f"[{', '.join(texts)}]", 1), (f"({''.join(t + ',' for t in texts)})", 1)]
            yield from [("[]", 1)] * (len(texts) == 1)
            for gone in range(len(texts) if len(texts) > 2 else 0):
                yield f"({', '.join(texts[:gone] + texts[gone + 1 :])})", 1.5
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
            yield from ((ends[0] + part.text[1:-1] + ends[1], 1.5) for ends in ("[]", "{}"))


def _arguments(call: ast.Call) -> list[str]:
    return [ast.unparse(argument) for argument in (*call.args, *call.keywords)]


def _with_keyword(part: Part, keyword: str) -> str:
    assert isinstance(part.node, ast.Call)
    name = keyword.partition("=")[0]
    kept = [text for text in _arguments(part.node) if not text.startswith(f"{name}=")]
    return f"{part.children[0].text}({', '.join([*kept, keyword])})"


def _of_call(part: Part, scope: Scope) -> Iterator[Guess]:
    assert isinstance(part.node, ast.Call)
    callee, arguments = part.children[0].text, _arguments(part.node)
    for gone in range(len(arguments)):
        yield f"{callee}({', '.join(arguments[:gone] + arguments[gone + 1 :])})", 0.7
    for names, keywords in _KEYWORDS.items():
        if callee.rpartition(".")[2] in names.split():
            yield from ((_with_keyword(part, keyword), 0.5) for keyword in keywords)
    if callee.endswith("_like"):  # of whole numbers, it drops every fraction put into it
        yield _with_keyword(part, "dtype=float"), -0.8
    if callee == "np.mean" and len(part.node.args) == len(arguments) == 1:
        weights = (name for name in scope.names if name in scope.many)
        yield from ((f"np.average({arguments[0]}, weights={name})", 0.8) for name in weights)
        if (product := part.children[1]).label == "BinOp Mult":
            for a, b in itertools.permutations(product.children):
                yield f"np.average({a.text}, weights={b.text})", -0.5
    if not part.node.keywords and len(arguments) < 4:
        for extra, place in itertools.product(("1", "0", "-1", *scope.names), {0, len(arguments)}):
            more = ", ".join([*arguments[:place], extra, *arguments[place:]])
            yield f"{callee}({more})", 1.5 if callee == "range" else 3
    if found := re.fullmatch(r"\w+\.log(?:\(1(?:\.0)? \+ |1p\()\w+\.exp\((.*)\)\)", part.text):
        yield f"np.logaddexp(0, {found[1]})", 0  # the same, but it can't overflow
    if arguments:
        yield f"{callee}[{', '.join(arguments)}]", 1.5
    if len(arguments) > 1:
        yield f"{callee}(({', '.join(arguments)}))", 2.5
    for place, inner in enumerate(part.children[1:2], 1):
        # What was done inside the call belongs outside it, as with mean(a ** 2) and mean(a) ** 2.
        if isinstance(inner.node, (ast.BinOp, ast.Call, ast.UnaryOp)):
            for spot, child in enumerate(inner.children):
                yield inner.filled({spot: part.filled({place: child.text})}), 1


def _of_two_variables(line: Part, scope: Scope) -> Iterator[tuple[str, float, Origin]]:
    """Yield the line with two variables swapped, or one index on both, as in `X[:m], y[:m]`."""
    names = [name for name in dict.fromkeys(names_in(line.text)) if name in scope.names]
    indexes = {
        f.text: origin for f, origin in scope.stock.frames.items() if f.text.startswith(f"{HOLE}[")
    }
    for a, b in itertools.combinations(names[:8], 2):
        if (a in scope.many) == (b in scope.many):
            yield renamed(line.text, {a: b, b: a}), 1, "none"
        for index, origin in indexes.items() if {a, b} <= scope.many else ():
            yield renamed(line.text, {n: index.replace(HOLE, n) for n in (a, b)}), 0.8, origin


def _borrowed(part: Part, parent: Part, stock: Stock) -> Iterator[tuple[str, float, Origin]]:
    if _is_callee(part, parent):
        yield from ((callee, 1.5, origin) for callee, origin in stock.callees.items())
    if isinstance(part.node, ast.Call):
        for (function, keyword), origin in stock.keywords.items():
            if function == part.children[0].text.rpartition(".")[2]:
                yield _with_keyword(part, keyword), 0.6, origin
    if not _is_value(part, parent):
        return
    labels, is_whole = set(part.labels), isinstance(parent.node, ast.stmt)
    for text, origin in stock.expressions.items():
        theirs = part_of(text).children[0]
        common = len(labels.intersection(theirs.labels)) / len(labels.union(theirs.labels))
        is_like = len(part.labels) < 5 and len(theirs.labels) < 4
        if common >= 0.3 or is_whole or is_like:
            yield theirs.operand, 2.5 - 1.5 * common, origin
        is_test = is_whole and isinstance(parent.node, (ast.If, ast.While))
        if is_test and isinstance(theirs.node, (ast.Compare, ast.UnaryOp)):
            for word in ("or", "and"):
                yield f"{text} {word} {part.operand}", 2, origin
                yield f"{part.operand} {word} {text}", 2.5, origin
    for frame, origin in () if _is_several_results(part, parent) else stock.frames.items():
        common = len(labels & frame.held) / len(labels | frame.held)
        if common >= 0.2 or is_whole:
            yield f"({frame.text.replace(HOLE, part.operand)})", 2.5 - 1.5 * common, origin
