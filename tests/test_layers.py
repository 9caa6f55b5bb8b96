import ast

from heldout.course.folder import PACKAGE

LAYERS = [
    {"__main__"},
    {"cli"},
    {"platforms"},
    {"authoring", "report"},
    {"grading"},
    {"course", "intake", "sandbox", "kit"},
    {"values"},
    {"errors", "files", "__init__"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}


def test_imports_point_down():
    upward = []
    for path in PACKAGE.rglob("*.py"):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("heldout."):
                other = node.module.split(".")[1]
                if other != own and DEPTH[other] <= DEPTH[own]:
                    upward.append((str(path.relative_to(PACKAGE)), node.module))
    assert upward == []
