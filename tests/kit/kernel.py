"""A real kernel in a starter folder, driven a cell at a time."""

import json
import shutil

from jupyter_client.manager import start_new_kernel
from nbformat.v4 import output_from_msg

from tests.support import frozen, notebook

# As good as a restart, and much cheaper.
_RESET = """
import os, sys
os.chdir({folder!r})
for name in ("kit", "lab", "google.colab", "google.colab._message"):
    sys.modules.pop(name, None)
sys.modules["heldout"] = None
sys.path_importer_cache.clear()
get_ipython().ast_transformers.clear()
hooks = get_ipython().events.callbacks["post_run_cell"]
hooks[:] = [hook for hook in hooks if hook.__module__ != "kit"]
get_ipython().reset()
"""


def text_of(outputs):
    """What a reader without HTML sees of a cell's outputs."""
    parts = []
    for output in outputs:
        if output["output_type"] == "stream":
            parts.append(output["text"])
        elif output["output_type"] == "error":
            parts.append("\n".join(output["traceback"]) + "\n")
        else:
            parts.append(output["data"].get("text/plain", "") + "\n")
    return "".join(parts)


def formats_of(outputs):
    return {kind: data for output in outputs for kind, data in output.get("data", {}).items()}


class Kernel:
    def __init__(self):
        self.manager, self.client = start_new_kernel()

    def close(self):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def restart_in(self, folder):
        self.folder = folder
        self.outputs(_RESET.format(folder=str(folder)), store_history=False)

    def open(self, folder, assignment, **answers):
        """Save the solved notebook in `folder`, and run all but its experiments and checks."""
        shutil.copytree(frozen(assignment).folder.starter, folder, dirs_exist_ok=True)
        made = notebook(assignment, **answers)
        roles = ("setup", "task", "question")
        made["cells"] = [
            cell
            for cell in made["cells"]
            if cell["cell_type"] != "code" or cell["metadata"]["heldout"]["role"] in roles
        ]
        made["cells"].append({"cell_type": "code", "source": "kit.summary()"})
        self.path, self.notebook = next(folder.glob("*.ipynb")), made
        self.save()
        self.run_all()

    def save(self):
        self.path.write_text(json.dumps(self.notebook))

    def run_all(self):
        """But for the hand-in list."""
        self.restart_in(self.path.parent)
        for cell in self.notebook["cells"][:-1]:
            if cell["cell_type"] == "code":
                self.run(cell["source"])
                assert self.succeeded, cell["source"]

    def outputs(self, code, **options):
        found = []

        def hear(message):
            if message["msg_type"] in ("stream", "display_data", "execute_result", "error"):
                found.append(output_from_msg(message))

        options |= {"output_hook": hear, "timeout": 120, "stop_on_error": False}
        reply = self.client.execute_interactive(code, **options)
        self.succeeded = reply["content"]["status"] == "ok"
        return found

    def run(self, *cells):
        """The text under the last cell."""
        return [text_of(self.outputs(code)) for code in cells][-1]
