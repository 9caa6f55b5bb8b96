"""Model-written answers, put into a notebook in the ways that students do."""

import base64
import io
import random
from html.parser import HTMLParser

from matplotlib.figure import Figure
from PIL import Image

from heldout.notebook.work import read_work
from heldout.uploads.submission import Submission
from tests.support import frozen, saved


def picture(colour="red", kind="PNG", size=(40, 30)):
    """As base64. With no colour it is noise, which is as large as a photograph."""
    noise = random.Random(0).randbytes(3 * size[0] * size[1]) if colour is None else b""
    image = Image.frombytes("RGB", size, noise) if noise else Image.new("RGB", size, colour)
    image.save(buffer := io.BytesIO(), kind)
    return base64.b64encode(buffer.getvalue()).decode()


def markdown(source, **attachments):
    pictures = {name: {"image/png": data} for name, data in attachments.items()}
    return {"cell_type": "markdown", "metadata": {}, "source": source, "attachments": pictures}


def code(source, *outputs):
    return {"cell_type": "code", "metadata": {}, "source": source, "outputs": list(outputs)}


def display(**forms):
    data = {mime.replace("_", "/", 1).replace("_", "+"): value for mime, value in forms.items()}
    return {"output_type": "display_data", "metadata": {}, "data": data}


def position(made, name):
    """Of the cell for a written answer. Its prompt is the cell before."""
    return [cell.get("id") for cell in made["cells"]].index(f"written-{name}")


def work_of(made, assignment="hw3", name="work.ipynb", beside=()):
    data = made if isinstance(made, bytes) else saved(made)
    return read_work(Submission(((name, data), *beside)), frozen(assignment).wanted)


class Parsed(HTMLParser):
    """The elements of some HTML as (tag, attributes), and its text."""

    def __init__(self, markup):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(markup.decode() if isinstance(markup, bytes) else str(markup))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]


def pdf(*lines):
    """Return a PDF of one page that says `lines`."""
    figure, data = Figure((6, 8)), io.BytesIO()
    for number, line in enumerate(lines):
        figure.text(0.1, 0.9 - 0.07 * number, line, size=16)
    figure.savefig(data, format="pdf", metadata={"CreationDate": None})
    return data.getvalue()
