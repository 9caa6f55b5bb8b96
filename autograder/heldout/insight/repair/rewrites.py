"""The small changes to one line that mend common slips. None is about a particular task.

Each comes with a penalty, from about 0 for the commonest kinds of slip to about 4.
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

from heldout.insight.repair.donor_pieces import HOLE, DonorPieces, Scope
from heldout.insight.repair.lines import Part, line_tree, names_in, renamed
from heldout.insight.repair.model import Origin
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
# Families of operators, and of functions, that students mistake for one another.
_OPERATOR_FAMILIES = (
    *("+ - * /", "/ // %", "* ** @", "^ **", "& |", "< <= > >= == !=", "== != in not_in"),
    *("is is_not == !=", "and or"),
)
_FUNCTION_FAMILIES = (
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
# The keyword arguments that are often forgotten, by the functions that take them.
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
# New text inside one of these is put in brackets, to keep the order of operations.
_LOOSE = (ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Attribute, ast.Subscript)


def rewrites(code: str, scope: Scope) -> Iterator[tuple[str, float, Origin]]:
    """Yield each changed version of one line, with its penalty and whose code it borrows."""
    line = line_tree(code)
    for text, penalty in _statement_rewrites(line, scope):
        yield text, penalty, "none"
    yield from _two_variable_rewrites(line, scope)
    for parent in line.walk():
        for part in parent.children:
            if part.text in _MODULES:
                continue
            before, after = code[: part.start], code[part.end :]
            if isinstance(parent.node, _LOOSE) and not _is_index(part):
                before, after = before + "(", ")" + after
            for text, penalty in _expression_rewrites(part, parent, scope):
                yield before + text + after, penalty, "none"
            for text, penalty, origin in _borrowed_rewrites(part, parent, scope.stock):
                yield before + text + after, penalty, origin


def with_other_defaults(head: str, scope: Scope) -> Iterator[str]:
    """Yield a `def` line with one default value changed, such as the number in `tol=0.001`."""
    for found in re.finditer(r"(?<==)(True|False|\d+(\.\d+)?(e-\d+)?)(?=[,)])", head):
        for text, _ in _constant_rewrites(ast.literal_eval(found[0]), replace(scope, names=())):
            yield head[: found.start()] + text + head[found.end() :]


def _is_index(part: Part) -> bool:
    """Return whether a part is a slice such as `1:` or `:, 0`, valid only in square brackets."""
    return isinstance(part.node, (ast.Slice, ast.Tuple)) and part.is_tight


def _can_stand_alone(part: Part) -> bool:
    """Return whether a part is a value by itself, unlike a slice or a module's name."""
    return not _is_index(part) and part.text not in _MODULES


def _is_callee(part: Part, parent: Part) -> bool:
    """Return whether `part` is the function that the call `parent` calls."""
    return isinstance(parent.node, ast.Call) and part.node is parent.node.func


def _is_value(part: Part, parent: Part) -> bool:
    """Return whether a part's value is used: it is no target, slice, callee or whole statement."""
    is_read = isinstance(getattr(part.node, "ctx", ast.Load()), ast.Load)
    is_dropped = isinstance(parent.node, ast.Expr)
    return is_read and not (is_dropped or _is_index(part) or _is_callee(part, parent))


def _is_returned_tuple(part: Part, parent: Part) -> bool:
    """Return whether a part is the tuple in a statement such as `return a, b`."""
    return isinstance(part.node, ast.Tuple) and isinstance(parent.node, ast.Return)


def _confusable_with(word: str, families: Sequence[str]) -> list[str]:
    """Return the other words of each family that has `word`. A family is a string of words."""
    word = word.replace(" ", "_")
    found = (other for family in map(str.split, families) if word in family for other in family)
    return [other for other in dict.fromkeys(found) if other != word]


def _statement_rewrites(line: Part, scope: Scope) -> Iterator[Guess]:
    """Yield rewrites that change a statement's kind, such as `=` to `+=` or `if` to `while`."""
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
            yield from _in_place_method_rewrites(line)
        case ast.If() | ast.While():
            yield from ((f"{word} {parts[0]}:", 1) for word in ("if", "elif", "while"))
            yield from [("else:", 1), (line.filled({0: f"not ({parts[0]})"}), 1)]


def _in_place_method_rewrites(line: Part) -> Iterator[Guess]:
    """Yield a fix for `return a.sort()` or `return a.reverse()`, which return None."""
    if found := re.fullmatch(r"return (\w+)\.(sort|reverse)\((.*)\)", line.text):
        name, method, keywords = found.groups()
        in_order = f"sorted({name}, {keywords})" if method == "sort" else f"{name}[::-1]"
        yield f"return {in_order}", 0.5


def _expression_rewrites(part: Part, parent: Part, scope: Scope) -> Iterator[Guess]:
    """Yield every replacement for one expression that borrows no code, each with its penalty."""
    node, children = part.node, part.children
    if _is_callee(part, parent):
        yield from _callee_rewrites(part)
    elif isinstance(node, ast.Name):
        is_unknown = node.id not in scope.names and not hasattr(builtins, node.id)
        close = difflib.get_close_matches(node.id, scope.names, 1) if is_unknown else []
        yield from ((name, 0 if name in close else 1) for name in scope.names)
        yield from ((number, 2) for number in ("0", "1"))
        if node.id in scope.scalars:  # one count taken for another
            yield from ((f"len({name})", 0.8) for name in scope.names if name in scope.collections)
    elif isinstance(node, ast.Constant):
        yield from _constant_rewrites(node.value, scope)
    else:
        # Leaving out a factor, a call, an index or a sign.
        inner = children[isinstance(node, ast.Call) :]
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            inner += children[0].children
        yield from ((child.operand, 0.5) for child in inner if _can_stand_alone(child))
        yield from _operation_rewrites(part)
        yield from _compound_rewrites(part, scope)
        if _is_value(part, parent) and len(part.labels) < 8:
            yield from ((name, 2) for name in (*scope.names, "0", "1"))
    if _is_value(part, parent) and not _is_returned_tuple(part, parent):
        yield from wraps(part, parent, scope)


def _callee_rewrites(part: Part) -> Iterator[Guess]:
    """Yield other functions to call: related ones, ones from another module, or close spellings."""
    owner, dot, name = part.text.rpartition(".")
    yield from ((owner + dot + other, 0.5) for other in _confusable_with(name, _FUNCTION_FAMILIES))
    if owner in ("", "np", "math"):
        for other in [name, *_confusable_with(name, _FUNCTION_FAMILIES)]:
            homes = (("np.", np), ("math.", math), ("", builtins))
            yield from ((home + other, 1) for home, module in homes if other in dir(module))
    known = dir({"np": np, "math": math, "np.linalg": np.linalg, "": builtins}.get(owner, list))
    if name not in known:
        yield from ((owner + dot + n, 0.5) for n in difflib.get_close_matches(name, known, 2))


def _constant_rewrites(value: object, scope: Scope) -> Iterator[Guess]:
    """Yield replacements for a constant: nearby or common values, and the variables in scope."""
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


def _operation_rewrites(part: Part) -> Iterator[Guess]:
    """Yield an operation with another operator, or with operands dropped, swapped or regrouped."""
    node, operands = part.node, [child.operand for child in part.children]
    if isinstance(node, (ast.BinOp, ast.BoolOp, ast.Compare)):
        kinds = node.ops if isinstance(node, ast.Compare) else [node.op] * (len(operands) - 1)
        signs = [_SIGNS[type(kind)] for kind in kinds]
        for position, sign in enumerate(signs):
            for other in _confusable_with(sign, _OPERATOR_FAMILIES):
                changed = [*signs[:position], other.replace("_", " "), *signs[position + 1 :], ""]
                penalty = 0 if other.strip("=") == sign.strip("=") else 0.4
                yield " ".join(itertools.chain(*zip(operands, changed))), penalty
        if len(operands) > 2:
            for dropped in range(len(operands)):
                kept = [operand for position, operand in enumerate(operands) if position != dropped]
                yield f" {signs[0 if dropped else 1]} ".join(kept), 0.5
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
    """Yield a binary operation with its brackets moved, such as `a / (2 * b)` for `a / 2 * b`."""
    left, right = part.children
    if isinstance(left.node, (ast.BinOp, ast.Call, ast.UnaryOp)):
        for position, child in enumerate(left.children):
            yield left.filled({position: f"({child.operand} {sign} {right.operand})"}), 0.7
    if isinstance(right.node, (ast.BinOp, ast.Call)):
        for position, child in enumerate(right.children):
            yield right.filled({position: f"({left.operand} {sign} {child.operand})"}), 0.7
    if isinstance(left.node, ast.BinOp):
        first, second = (child.operand for child in left.children)
        yield f"{first} {_SIGNS[type(left.node.op)]} ({second} {sign} {right.operand})", 0.2
        last = left.children[1]
        if isinstance(last.node, ast.BinOp):  # as in a * b ** 1 / 2
            inner = last.filled({1: f"({last.children[1].operand} {sign} {right.operand})"})
            yield left.filled({1: f"({inner})"}), 0.4
    yield f"{left.text} {sign} {right.operand}", 0.7
    yield f"{left.operand} {sign} {right.text}", 0.7


def _compound_rewrites(part: Part, scope: Scope) -> Iterator[Guess]:
    """Yield rewrites of a call, subscript, slice, attribute, container or comprehension."""
    texts = [child.text for child in part.children]
    match part.node:
        case ast.Call():
            yield from _call_rewrites(part, scope)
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
            yield from (
                (f"{texts[0]}.{other}", 1) for other in _confusable_with(name, _FUNCTION_FAMILIES)
            )
        case ast.Tuple() | ast.List() | ast.Set():
            yield from [(f"[{', '.join(texts)}]", 1), (f"({''.join(t + ',' for t in texts)})", 1)]
            yield from [("[]", 1)] * (len(texts) == 1)
            for dropped in range(len(texts) if len(texts) > 2 else 0):
                yield f"({', '.join(texts[:dropped] + texts[dropped + 1 :])})", 1.5
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
            yield from ((ends[0] + part.text[1:-1] + ends[1], 1.5) for ends in ("[]", "{}"))


def _arguments(call: ast.Call) -> list[str]:
    """Return the text of each argument of a call, with the keyword arguments last."""
    return [ast.unparse(argument) for argument in (*call.args, *call.keywords)]


def _with_keyword(part: Part, keyword: str) -> str:
    """Return a call's text with a keyword argument such as `axis=0` added or replaced."""
    assert isinstance(part.node, ast.Call)
    name = keyword.partition("=")[0]
    kept = [text for text in _arguments(part.node) if not text.startswith(f"{name}=")]
    return f"{part.children[0].text}({', '.join([*kept, keyword])})"


def _call_rewrites(part: Part, scope: Scope) -> Iterator[Guess]:
    """Yield rewrites of a call, such as with an argument dropped or added, or another keyword."""
    assert isinstance(part.node, ast.Call)
    callee, arguments = part.children[0].text, _arguments(part.node)
    for dropped in range(len(arguments)):
        yield f"{callee}({', '.join(arguments[:dropped] + arguments[dropped + 1 :])})", 0.7
    for names, keywords in _KEYWORDS.items():
        if callee.rpartition(".")[2] in names.split():
            yield from ((_with_keyword(part, keyword), 0.5) for keyword in keywords)
    if callee.endswith("_like"):  # an array of integers drops every fraction put into it
        yield _with_keyword(part, "dtype=float"), -0.8
    if callee == "np.mean" and len(part.node.args) == len(arguments) == 1:
        weights = (name for name in scope.names if name in scope.collections)
        yield from ((f"np.average({arguments[0]}, weights={name})", 0.8) for name in weights)
        if (product := part.children[1]).label == "BinOp Mult":
            for a, b in itertools.permutations(product.children):
                yield f"np.average({a.text}, weights={b.text})", -0.5
    if not part.node.keywords and len(arguments) < 4:
        for extra, position in itertools.product(
            ("1", "0", "-1", *scope.names), {0, len(arguments)}
        ):
            more = ", ".join([*arguments[:position], extra, *arguments[position:]])
            yield f"{callee}({more})", 1.5 if callee == "range" else 3
    if found := re.fullmatch(r"\w+\.log(?:\(1(?:\.0)? \+ |1p\()\w+\.exp\((.*)\)\)", part.text):
        yield f"np.logaddexp(0, {found[1]})", 0  # the same, but it can't overflow
    if arguments:
        yield f"{callee}[{', '.join(arguments)}]", 1.5
    if len(arguments) > 1:
        yield f"{callee}(({', '.join(arguments)}))", 2.5
    for position, inner in enumerate(part.children[1:2], 1):
        # What was done inside the call belongs outside it, as with mean(a ** 2) and mean(a) ** 2.
        if isinstance(inner.node, (ast.BinOp, ast.Call, ast.UnaryOp)):
            for spot, child in enumerate(inner.children):
                yield inner.filled({spot: part.filled({position: child.text})}), 1


def _two_variable_rewrites(line: Part, scope: Scope) -> Iterator[tuple[str, float, Origin]]:
    """Yield the line with two variables swapped, or one index on both, as in `X[:m], y[:m]`."""
    names = [name for name in dict.fromkeys(names_in(line.text)) if name in scope.names]
    indexes = {
        f.text: origin for f, origin in scope.stock.frames.items() if f.text.startswith(f"{HOLE}[")
    }
    for a, b in itertools.combinations(names[:8], 2):
        if (a in scope.collections) == (b in scope.collections):
            yield renamed(line.text, {a: b, b: a}), 1, "none"
        for index, origin in indexes.items() if {a, b} <= scope.collections else ():
            yield renamed(line.text, {n: index.replace(HOLE, n) for n in (a, b)}), 0.8, origin


def _borrowed_rewrites(
    part: Part, parent: Part, stock: DonorPieces
) -> Iterator[tuple[str, float, Origin]]:
    """Yield replacements for a part that use the donors' functions, keywords or expressions."""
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
        theirs = line_tree(text).children[0]
        common = len(labels.intersection(theirs.labels)) / len(labels.union(theirs.labels))
        is_like = len(part.labels) < 5 and len(theirs.labels) < 4
        if common >= 0.3 or is_whole or is_like:
            yield theirs.operand, 2.5 - 1.5 * common, origin
        is_test = is_whole and isinstance(parent.node, (ast.If, ast.While))
        if is_test and isinstance(theirs.node, (ast.Compare, ast.UnaryOp)):
            for word in ("or", "and"):
                yield f"{text} {word} {part.operand}", 2, origin
                yield f"{part.operand} {word} {text}", 2.5, origin
    for frame, origin in () if _is_returned_tuple(part, parent) else stock.frames.items():
        common = len(labels & frame.held) / len(labels | frame.held)
        if common >= 0.2 or is_whole:
            yield f"({frame.text.replace(HOLE, part.operand)})", 2.5 - 1.5 * common, origin
