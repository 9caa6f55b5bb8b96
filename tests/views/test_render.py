"""The renderer shows what Jupyter shows, says what it leaves out, and lets nothing run."""

import base64
import io
import random
import re
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure
from nbconvert.filters import markdown2html, strip_files_prefix

from heldout.gradebook.grade import Flag, Mark
from heldout.grading.answers import SplitNotebook
from heldout.notebook.cells import read_cell
from heldout.platforms.gradescope.results import grade_results
from heldout.platforms.nbgrader.marking import html_block
from heldout.views.page import asset
from heldout.views.render import MAX_CELL_LENGTH, Medium, answer_html, cells_html, markdown_html
from heldout.views.student import Audience, notebook_html, student_page
from tests.support import ASSIGNMENTS, frozen, notebook, submission
from tests.views.answers import Parsed, code, display, markdown, picture, position, work_of
from tests.views.samples import class_report


def shown(*cells, **medium):
    return Parsed(cells_html([read_cell(cell) for cell in cells], Medium(**medium)))


def pictures(page):
    return [image["src"].partition(",")[2] for image in page.all("img")]


@pytest.mark.parametrize(
    "source",
    [
        r"\begin{align} a &\le b \\ c &\le d \end{align}",
        "Thus\n\\begin{align*}\na &\\le b \\\\\n\nc &\\le d\n\\end{align*}",
        r"$$\begin{aligned} a &\le b \\ c &\le d \end{aligned}$$",
        r"$$a \le b \\ c \le d$$",
        r"\[a \le b \\ c \le d\]",
        r"\begin{eqnarray} a &\le& b \nonumber \\ c &\le& d \end{eqnarray}",
        r"\begin{equation}\label{x}\begin{split} a &\le b \\ c &\le d \end{split}\end{equation}",
        "- $$\n  \\begin{matrix} a \\le b \\\\\n  c \\le d \\end{matrix}\n  $$",
    ],
)
def test_the_rows_of_a_derivation_stay_rows(source):
    rows = re.findall("<mtr.*?</mtr>", markdown_html(source))
    assert [Parsed(row).text for row in rows] == ["a≤b", "c≤d"]


@pytest.mark.parametrize(
    ("source", "text", "formulas"),
    [
        (r"$\{a\}$", "{a}", 1),
        (r"\$5 and \$6", "$5 and $6", 0),
        (r"\\$5 and \\$6", "$5 and $6", 0),
        ("$a_1 * b$ and $c_2 * d$", "a1∗b and c2∗d", 2),
        ("$a<b$, $c>d$", "a<b, c>d", 2),
        ("$a$$b$", "ab", 2),
        (r"\(a\) and \\(b\\)", "a and b", 2),
        (r"See \[1\].", "See [1].", 0),
        (r"$\text{if $a$ holds}$", "if a holds", 1),
        (r"$$a \tag{3}$$", "a(3)", 1),
        ("`$a$` and $b$", "$a$ and b", 1),
        ("```\n$a$\n\n$$\n```\n$b$", "$a$ $$ b", 1),
        ("    $a$", "$a$", 0),
        ("It costs $5.\n\nSo $b$.", "It costs $5. So b.", 1),
        (r"$\frac{a$ and $\nosuch b$", r"$\frac{a$ and \nosuchb", 1),
        (r"See \[1, where $b$ is.", "See [1, where b is.", 1),
        ("if a <b and c> d <my answer>", "if a d <my answer>", 0),
        ("<!-- my proof", "<!-- my proof", 0),
        ("[notes](https://example.org/a)", "[https://example.org/a] notes", 0),
    ],
)
def test_text_and_formulas_are_told_apart(source, text, formulas):
    page = Parsed(markdown_html(source))
    assert (" ".join(page.text.split()), len(page.all("math"))) == (text, formulas)


def test_tables_emphasis_and_line_breaks():
    page = Parsed(markdown_html("| $|x|$ | b |\n|---|--:|\n| *c*<br>d | **e** |\n\n~~f~~"))
    assert [len(page.all(tag)) for tag in ("th", "td", "math", "em", "br", "s")] == [
        2,
        2,
        1,
        1,
        1,
        1,
    ]


def test_a_command_defined_in_one_cell_serves_in_another():
    definitions = r"$\newcommand{\n}[1]{|#1|} \def\e{\varepsilon} \DeclareMathOperator{\V}{Var}$"
    page = shown(markdown(definitions), markdown(r"$\n{\e} \V x$"))
    assert re.sub("[\\s\u2061]", "", page.text) == "|ε|Varx"


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_every_formula_of_the_course_is_typeset(assignment):
    keys = frozen(assignment).texts.answers.values()
    markup = cells_html(work_of(notebook(assignment), assignment).cells)
    markup += markdown_html("\n\n".join(f"{key.text}\n\n{key.rubric}" for key in keys))
    assert "<math" in markup and not re.findall('class="(?:tex|left-out)">([^<]*)', markup)


@pytest.mark.parametrize(
    "source",
    [
        "![image.png](attachment:my%20proof.png)",
        '<img src="attachment:my proof.png" width="300">',
        "![image.png](data:image/png;base64,DATA)",
        "![][image1]\n\n[image1]: <data:image/png;base64,DATA>\n\n",
    ],
)
def test_a_pasted_picture_is_shown_with_the_text_after_it(source):
    data = picture(None, size=(200, 200))
    page = shown(markdown(source.replace("DATA", data) + "After.", **{"my proof.png": data}))
    assert pictures(page) == [data] and page.text.strip() == "After."


def test_a_phones_photograph_is_shown_whole_in_either_form_and_from_a_file():
    data = base64.b64encode(base64.b64decode(picture(kind="JPEG")) + bytes(12_000_000)).decode()
    made = notebook()
    made["cells"][position(made, "tweak")] = markdown(
        f"![](attachment:a) ![](data:image/png;base64,{data}) ![](./scans/p%201.jpg)", a=data
    )
    work = work_of(
        made, name="hw/work.ipynb", beside=[("hw/scans/p 1.jpg", base64.b64decode(data))]
    )
    markup = answer_html(work, frozen().texts, "tweak")
    assert markup.count(f'<img src="data:image/jpeg;base64,{data}"') == 3


def test_saved_outputs_are_shown_as_the_students_own():
    Figure().savefig(svg := io.StringIO(), format="svg")
    table = "<style>td {}</style><table><tr><td>0.25</td></tr></table><script>f()</script>"
    page = shown(
        code(
            "print(1 < 2)",
            {"output_type": "stream", "name": "stdout", "text": ["\x1b[1mTrue\n"]},
            display(text_plain="<Figure>", image_png=picture()),
            display(text_plain="frame", text_html=table),
            display(text_latex="$x^2$"),
            display(image_svg_xml=svg.getvalue()),
            {"output_type": "error", "ename": "ValueError", "evalue": "no", "traceback": []},
        )
    )
    text = "print(1 < 2)Output saved by the studentTrue0.25x2 ValueError: no"
    assert " ".join(page.text.split()) == text
    assert pictures(page)[0] == picture() and b"<path" in base64.b64decode(pictures(page)[1])


HEIC = base64.b64encode(b"\0\0\0\x18ftypheic" + bytes(99)).decode()


@pytest.mark.parametrize(
    ("cell", "medium", "said"),
    [
        (markdown("![](https://example.org/a.png)"), {}, "example.org/a.png, of which there is no"),
        (markdown("![](attachment:a)", a=HEIC), {}, "format that browsers do not show"),
        (markdown("![](attachment:a)", a=picture()), {"picture_length": 50}, "too large"),
        (markdown("a" * (MAX_CELL_LENGTH + 7)), {}, "7 more characters"),
        (code("f()", display(text_plain="1")), {"text_length": 5}, "the rest"),
        (code("f()", display(text_html="<script>f()</script>")), {}, "needs a running notebook"),
        (code("f()", display(application_javascript="f()")), {}, "needs a running notebook"),
    ],
)
def test_what_is_left_out_is_said_to_be(cell, medium, said):
    page = shown(cell, **medium)
    assert said in page.text and "See the submitted file" in page.text and not page.all("img")


def test_where_mathml_would_be_stripped_the_source_is_shown():
    assert shown(markdown(r"$\frac12$"), mathml=False).text.strip() == r"$\frac12$"


@pytest.mark.parametrize(
    "source",
    [
        "$" + "{" * 9000 + "$",
        "$" + r"\frac{" * 1600 + "$",
        r"$\def\a#1{\a{#1#1}}\a x$",
        r"$\let\d\def \d\a{\a\a}\a$",
        ">" * 5000,
        "<div>" * 19_000,
        "[a]: " + "x" * 50_000 + "\n\n" + "[a] " * 1000,
    ],
    ids=range(7),
)
def test_bombs_neither_crash_nor_grow_nor_hide_the_text(source):
    markup = markdown_html(f"{source} The end.")
    assert "The end." in markup and len(markup) < 400_000


def test_long_logs_do_not_crowd_out_the_text_after_them():
    log = code("train()", {"output_type": "stream", "text": "loss\n" * 50_000})
    page = shown(*[log] * 20, markdown("The end."))
    assert "The end." in page.text and "Not shown: an output" in page.text


def test_one_picture_named_many_times_fills_no_disk():
    cell = markdown("![](attachment:a)" * 1000, a=picture(None))
    assert 0 < len(shown(cell, picture_length=100_000).all("img")) < 30


OUTSIDE = "//outside.example/x"
HOSTILE = [
    *("<script>alert(1)</script>", "<ScRiPt", "</div></main>", "<!--", "-->", "<![CDATA[", "]]>"),
    *(
        '"',
        "'",
        "<",
        ">",
        "`",
        "```\n",
        "\n\n",
        "$",
        "$$",
        "{",
        "}",
        "|",
        "\\",
        "\0",
        "&#xE000;0&#xE001;",
    ),
    *(" onerror=alert(1) ", '<p onclick="alert(1)" title="', '<span style="', '<font color="$x$">'),
    *(f"<img src={OUTSIDE} srcset={OUTSIDE}>", f"![a]({OUTSIDE})", f"<https:{OUTSIDE}>"),
    *("[a](javascript:alert(1))", f'<a href="{OUTSIDE}">', "<a/href=javascript:alert(1)>"),
    *(f'<div style="background:url({OUTSIDE});position:fixed">', f"<table background={OUTSIDE}>"),
    *(f"<style>@import '{OUTSIDE}'</style>", f"<link rel=stylesheet href={OUTSIDE}>"),
    *(
        f"<iframe src={OUTSIDE}>",
        f"<base href={OUTSIDE}>",
        f"<form action={OUTSIDE}>",
        "<textarea>",
    ),
    *(
        f'<meta http-equiv=refresh content="0;{OUTSIDE}">',
        f"<object data={OUTSIDE}>",
        "<plaintext>",
    ),
    *("<svg onload=alert(1)>", "<math><mtext><table><mglyph><style>", "<noscript>", "<template>"),
    *(rf"$\href{{{OUTSIDE}}}{{a}}$", r"$\text{<img src=x onerror=alert(1)>}$", r"$\eqref{a}$"),
    *(r'$\color{red" onclick="alert(1)}{a}$', rf"$\style{{background:url({OUTSIDE})}}{{a}}$"),
    *(r"\begin{align}", r"\end{align}", r"$\operatorname{</math><script>}$", r"$\def\a{<b>}\a$"),
    *('![" onload="alert(1)](attachment:png)', "![](attachment:svg)", "![](attachment:fake)"),
    *('<img src="attachment:png" width="1 onload=alert(1)">', "![](data:text/html;base64,PHA+)"),
]
HOSTILE_SVG = [
    *("<script>alert(1)</script>", '<g onload="alert(1)"/>', '<set attributeName="onload"/>'),
    *(
        f'<image href="{OUTSIDE}"/>',
        f'<use x:href="{OUTSIDE}#a"/>',
        f"<style>@import '{OUTSIDE}'</style>",
    ),
    *('<a href="javascript:alert(1)"><text>a</text></a>', f'<rect fill="url({OUTSIDE})"/>'),
    *('<rect style="fill:URL(outside.example)"/>', '<rect style="fill:u\\72l(outside.example)"/>'),
    '<foreignObject><img xmlns="http://www.w3.org/1999/xhtml" onerror="alert(1)"/></foreignObject>',
]
TEXT = (
    r"img|m(?!eta)[a-z]+|p|div|span|br|hr|h\d|pre|code|b|em|strong|s|small|font|ul|ol|li|table"
    r"|t[hdr]|thead|tbody|details|summary|blockquote|a|article"
)
FRAME = "html|meta|title|style|script|header|nav|section|footer|bdi|time|button|label|input|select"
FRAME += r"|opt\w+"


def hostile_cells(generator):
    def text():
        return "".join(generator.choices(HOSTILE, k=generator.randint(1, 8)))

    shapes = "".join(generator.choices(HOSTILE_SVG, k=3))
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink">{shapes}</svg>'
    prose = markdown(text(), png=picture(), fake=picture()[:16] + text())
    prose["attachments"]["svg"] = {"image/svg+xml": svg}
    forms = ("text_html", "text_markdown", "text_latex", "text_plain", "image_png")
    outputs = [display(**{form: text()}) for form in forms] + [display(image_svg_xml=svg)]
    return [prose, code(text(), *outputs), {"cell_type": "raw", "source": text()}], text


def assert_inert_page(page, own_scripts):
    markup = page.decode()
    parsed = Parsed(markup)
    assert re.findall("(?is)<script.*?>(.*?)</script>", markup) == own_scripts
    counts = [len(parsed.all(tag)) for tag in ("script", "style", "meta", "main")]
    assert counts == [len(own_scripts), 1, 3, 1]
    assert_inert(markup, FRAME)


def assert_inert(markup, frame="div"):
    assert markup.count("<div") == markup.count("</div")
    for tag, attributes in Parsed(markup).elements:
        assert re.fullmatch(f"{TEXT}|{frame}", tag), tag
        for name, value in attributes.items():
            assert not name.startswith("on")
            if name == "src":
                assert_only_a_picture(value)
            elif name == "href":
                assert value.startswith(("#", "../index.html", "../grades.csv", "students/"))
            elif name != "alt":
                assert not re.search("outside|url|javascript|fixed", value or "")


def assert_only_a_picture(address):
    kind, data = re.fullmatch(r"data:image/(png|svg\+xml);base64,([\w+/=]*)", address).groups()
    if kind != "png":
        ElementTree.fromstring(drawing := base64.b64decode(data).decode())
        assert not re.search("(?i)script|alert|outside|foreign|<set", drawing)


def test_nothing_of_a_students_runs_or_fetches_in_any_page(grade):
    result, made = grade(submission()), notebook()
    generator, at, seen = random.Random(0), position(made, "tweak"), set()
    lean = [cell for cell in made["cells"][:at] if cell["id"].startswith("task")][:1]
    for _ in range(150):
        cells, text = hostile_cells(generator)
        work = work_of({"cells": [*lean, cells[0], made["cells"][at - 1], *cells]})
        result.name, result.notes, result.flags = text(), [text()], [Flag("", text())]
        result.written[0].mark = result.tasks[0].mark = Mark(1, text(), text(), text())
        result.written[-1].answer = text()
        staff = student_page(result, Audience(True, True), frozen().texts, work)
        assert_inert_page(staff, [asset("student.js")])
        assert_inert_page(student_page(result, Audience(), frozen().texts, None), [])
        assert_inert_page(class_report([result])[1].encode(), [asset("index.js")])
        gradescope = grade_results(result, frozen().texts, work)
        for output in (gradescope, *gradescope["tests"][-3:]):
            assert_inert(output["output"])
        formgrader = html_block(notebook_html(SplitNotebook(work.cells, frozen().texts.starter)))
        assert_inert(strip_files_prefix(markdown2html(formgrader)))
        seen.update(re.findall(rb'src="data:image/(\w+)', staff))
    assert seen == {b"png", b"svg"}
