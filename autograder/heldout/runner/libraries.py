"""Locating the libraries that student code may import, apart from all else that is installed."""

import glob
import importlib.util
import os
import sys
from collections.abc import Iterable, Sequence
from importlib.machinery import ModuleSpec
from typing import Any

PACKAGES = (
    *("numpy", "scipy", "matplotlib", "mpl_toolkits", "pylab"),
    # What matplotlib needs.
    *("PIL", "contourpy", "cycler", "dateutil", "fontTools", "kiwisolver", "packaging"),
    *("pyparsing", "six"),
)

# Wheels keep their shared libraries beside the package.
_BESIDE = ("numpy.libs", "scipy.libs", "pillow.libs", "matplotlib.libs", "contourpy.libs")
# Of SciPy's folders, the two that are allowed and the public ones that they import.
_SCIPY = ("linalg", "special", "sparse", "fft")
# Other packages live inside the standard library's folder, and heldout's answers among them.
_NOT_STANDARD = ("site-packages", "dist-packages")


def find_specs(names: tuple[str, ...]) -> dict[str, ModuleSpec]:
    """Return the import spec of each named module that is installed."""
    return {name: spec for name in names if (spec := importlib.util.find_spec(name))}


def locations(spec: ModuleSpec) -> list[str]:
    """Return the folders of a package, or the file of a module."""
    return list(spec.submodule_search_locations or [spec.origin or ""])


class LibraryFinder:
    """An import hook that finds PACKAGES, so that no folder of packages need be on sys.path."""

    def __init__(self, standard_path: list[str], declared: Sequence[str] = ()) -> None:
        """Locate PACKAGES and `declared`, the modules of an assignment's own packages."""
        self.declared = declared
        self.standard_path = [path for path in standard_path if os.path.isdir(path)]
        self.specs = find_specs((*PACKAGES, *declared))
        for spec in self.specs.values():
            if spec.submodule_search_locations is not None:
                # A namespace package would otherwise search sys.path again.
                spec.submodule_search_locations = locations(spec)

    @property
    def listable(self) -> list[str]:
        """Return the folders that importing must list, though it may read only part of each."""
        return self.standard_path + (
            locations(self.specs["scipy"]) if "scipy" in self.specs else []
        )

    def install(self) -> None:
        """Limit `sys.path` to the standard library, and add this hook to the import system."""
        sys.path[:] = self.standard_path
        sys.meta_path.append(self)
        for folder in self.standard_path:
            # The import system lists a folder on first use, which confined code could not do.
            importlib.machinery.PathFinder.find_spec("_", [folder])

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return self.specs.get(name)

    def find_distributions(self, context: Any) -> Iterable[Any]:
        """Find a package's metadata by its name, since some ask for their own version."""
        from importlib.metadata import DistributionFinder, MetadataPathFinder

        folders = {os.path.dirname(p) for spec in self.specs.values() for p in locations(spec)}
        path = sorted(folders) if self.declared and context.name else []
        return MetadataPathFinder().find_distributions(
            DistributionFinder.Context(name=context.name, path=path)
        )

    def files(self) -> list[str]:
        """Return every file and folder that importing needs to read."""
        paths = [
            entry.path
            for folder in self.standard_path
            if os.path.dirname(folder) not in self.standard_path
            for entry in os.scandir(folder)
            if entry.name not in _NOT_STANDARD
        ]
        packages = [path for spec in self.specs.values() for path in locations(spec)]
        beside = {os.path.join(os.path.dirname(p), name) for p in packages for name in _BESIDE}
        for folder in {os.path.dirname(path) for path in packages} if self.declared else ():
            beside.update(glob.glob(f"{glob.escape(folder)}/*.libs"))
        if "scipy" in self.specs and "scipy" not in self.declared:
            (scipy,) = locations(self.specs["scipy"])
            packages.remove(scipy)
            parts = os.scandir(scipy)
            packages += [
                e.path for e in parts if e.is_file() or e.name in _SCIPY or e.name[0] == "_"
            ]
        return [path for path in (*paths, *packages, *sorted(beside)) if os.path.exists(path)]
