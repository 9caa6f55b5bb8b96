import pytest

from tests.importers.samples import find, tarred
from tests.notebook.samples import zipped
from tests.support import write_files


@pytest.fixture(params=["folder", "zip", "wrapped tar"])
def download(request, tmp_path):
    """Finds the attempts in a class, which must be the same however it is packed."""

    def found_in(files, **options):
        if request.param == "folder":
            write_files(tmp_path / "class", files)
        elif request.param == "zip":
            write_files(tmp_path, {"class": zipped(files)})
        else:
            write_files(
                tmp_path, {"class": tarred({f"download/{n}": data for n, data in files.items()})}
            )
        return find(tmp_path, "class", **options)

    return found_in
