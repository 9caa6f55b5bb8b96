"""Running an experiment or a diagram of `lab.py`, and showing its table, picture and sliders."""

import base64
import functools
import html
import importlib
import inspect
import io
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from heldout.kit.checks import Checker, public_cases
from heldout.kit.display import Block, card, in_jupyter, show_block, show_bundle, show_text, stop
from heldout.kit.guard import (
    CapturedOutput,
    OutOfTime,
    TimeLimit,
    captured,
    stop_interrupted,
    student_error_lines,
)
from heldout.kit.language import lab_wording, translated
from heldout.kit.pictures import Picture, draw_picture, usual_float_errors
from heldout.kit.support import lab_names, meant_name, unknown_name_message
from heldout.messages import authored, joined, say
from heldout.values.call import Call, failed_call, message_without_stop, run_experiment
from heldout.values.case import form_of
from heldout.values.table import FIGURE_SIZE, Diagram, Experiment, Function, Table, lab_message
from heldout.values.text import aligned
from heldout.values.wire import plain

# The time limit for each call of a student's function. A whole experiment may take any time.
CALL_SECONDS = 20.0
WIDGET_FORMAT = "application/vnd.jupyter.widget-view+json"


@dataclass(frozen=True)
class Slider:
    """The values that a student can choose among for one setting of an experiment or diagram."""

    values: list[Any]
    start: int  # an index into `values`


def slider(values: Iterable[Any], start: Any = None) -> Slider:
    """Make a setting that you can drag through `values`. It starts at `start`, or the first.

    Without ipywidgets, the setting stays where it starts.
    """
    options = [plain(value) for value in values]
    if not options or (start is not None and start not in options):
        stop(say("A slider needs some values, and its start must be one of them."))
    return Slider(options, 0 if start is None else options.index(start))


@dataclass(frozen=True)
class _View:
    """The text and picture that an experiment or diagram shows for one choice of settings."""

    blocks: list[Block]
    picture: Picture = Picture()
    description: str = ""  # of the picture, for those who can't see it


def experiment(name: str, /, **settings: Any) -> None:
    """Run an experiment of `lab.py` with your functions. Keywords change its settings."""
    namespace = sys._getframe(1).f_globals
    chosen = _find(Experiment, say("experiment"), name, settings)
    if chosen and _can_run(chosen, Checker(namespace)):
        _present(functools.partial(_experiment_view, chosen, namespace), settings)


def diagram(name: str, /, **settings: Any) -> None:
    """Draw a diagram of `lab.py`. Keywords change its settings."""
    chosen = _find(Diagram, say("diagram"), name, settings)
    if chosen:
        _present(functools.partial(_diagram_view, chosen), settings)


def _find(
    kind: type[Experiment | Diagram], what: str, given: object, settings: Mapping[str, Any]
) -> Any:
    """Return the named experiment or diagram, or report a misspelling and return None."""
    known = {name: value for name, value in lab_names().items() if isinstance(value, kind)}
    name = meant_name(given, {})
    if name not in known:
        show_block(card("STOPPED", unknown_name_message(what, name, list(known))))
        return None
    offered = known[name].settings
    for setting in sorted(settings.keys() - offered.keys()):
        problem = say(
            "{name} has no setting {setting!r}. It has: {offered}.",
            name=name,
            setting=setting,
            offered=joined(offered) or say("none"),
        )
        show_block(card("STOPPED", problem))
        return None
    return known[name]


def _can_run(chosen: Experiment, checker: Checker) -> bool:
    """Return whether an experiment can run. Say why not, or why its result may be wrong."""
    states = {name: checker.status(name) for name in chosen.functions}
    waiting = joined(name for name, status in states.items() if status.word == "WAITING")
    if waiting:
        needs = say("This experiment needs {names}. Run it again once written.", names=waiting)
        show_block(card("WAITING", needs))
        return False
    for status in states.values():
        if status.hangs_in:
            needs = say("This experiment needs {name}, which hangs.", name=status.hangs_in)
            show_block(card("STOPPED", needs, status.blocks))
            return False
    failed = joined(
        say("{name} ({remark})", name=name, remark=status.remark)
        for name, status in states.items()
        if not status.ready
    )
    if failed:
        doubt = say("This result may be wrong. See the check of {failed}.", failed=failed)
        show_block(card("CAUTION", doubt))
    return True


def _experiment_view(
    chosen: Experiment, namespace: dict[str, Any], settings: dict[str, Any]
) -> _View:
    """Run an experiment, and return its table and plot, or the reason why it stopped."""
    limit, printed = TimeLimit(CALL_SECONDS), CapturedOutput()
    functions = {name: _renewing_limit(limit, namespace[name]) for name in chosen.functions}
    call = Call("chosen", settings, True, {name: form_of(public_cases(name)) for name in functions})
    try:
        with captured(printed), usual_float_errors():
            table = limit.run(lambda: run_experiment(call, functions, {call.name: chosen}))
        picture = draw_picture(functools.partial(chosen.plot, table), FIGURE_SIZE)
    except KeyboardInterrupt as error:
        stop_interrupted(error, namespace)
    except (Exception, SystemExit, OutOfTime) as error:
        place = student_error_lines(error, namespace)
        message = card("STOPPED", _why_stopped(error, bool(place)), place + printed.blocks())
        return _View([message])
    description = translated(say("A plot of: {title}", title=lab_message(table.title)))
    return _View([*printed.blocks(), _table_block(table)], picture, description)


def _renewing_limit(limit: TimeLimit, function: Function) -> Function:
    """Wrap a function so that each call starts the time limit afresh."""
    if isinstance(function, type):
        return function  # the experiment must see that it is a class, as it does on the grader

    def call(*arguments: Any) -> Any:
        limit.renew()
        return function(*arguments)

    return call


def _why_stopped(error: BaseException, in_own_code: bool) -> str:
    """Return a sentence on why an experiment stopped: a time-out, or whose code raised what."""
    if isinstance(error, OutOfTime):
        return say(
            "One step was still running after {seconds:g} s; look for an endless loop.",
            seconds=CALL_SECONDS,
        )
    if in_own_code:
        return say("Your code {fault}.", fault=_describe_raised(error))
    return say(
        "The experiment {fault}. Check its settings, and what your functions return.",
        fault=_describe_raised(error),
    )


def _describe_raised(error: BaseException) -> str:
    """Describe an error as "raised ...", translating its text if `lab.py` marked that."""
    return message_without_stop(
        failed_call("raised", type(error).__name__, lab_wording(str(error)))
    )


def _diagram_view(chosen: Diagram, settings: dict[str, Any]) -> _View:
    """Draw a diagram, and return its picture or the reason why it stopped."""
    try:
        picture = draw_picture(functools.partial(chosen.draw, **settings), chosen.size)
    except Exception as error:
        problem = say("The diagram {fault}. Check its settings.", fault=_describe_raised(error))
        return _View([card("STOPPED", problem)])
    description = translated(authored(inspect.getdoc(chosen.draw) or say("A diagram")))
    return _View([], picture, " ".join(description.split()))


def _present(view_of: Callable[[dict[str, Any]], _View], settings: dict[str, Any]) -> None:
    """Show the view for these settings, with sliders if any are asked for and can be shown."""
    sliders = {name: value for name, value in settings.items() if isinstance(value, Slider)}
    starts = {name: each.values[each.start] for name, each in sliders.items()}
    view = view_of(settings | starts)
    if view.picture.lacks_font:
        _mention_missing_font()
    widgets = _ipywidgets() if sliders and view.picture.png else None
    if widgets:
        box = _slider_box(widgets, sliders, view, lambda moved: view_of(settings | moved))
        # Whatever can't show a widget, such as an exported page, shows the picture beside it.
        model = {"version_major": 2, "version_minor": 0, "model_id": box.model_id}
        _show_picture(view, {WIDGET_FORMAT: model})
        return
    for block in view.blocks:
        show_block(block)
    if view.picture.png:
        _show_picture(view, {})
    if view.picture.png and sliders:
        shown = ", ".join(f"{name}={_setting_label(value)}" for name, value in starts.items())
        show_text(
            say(
                "Shown for {settings}. For sliders, install ipywidgets; or type other values.",
                settings=shown,
            )
        )


@functools.cache  # once is enough
def _mention_missing_font() -> None:
    show_text(
        say(
            "Plots are labelled in English, because no font here has this notebook's characters. "
            "To change that, install one and restart the kernel."
        )
    )


def _show_picture(view: _View, richer: dict[str, Any]) -> None:
    """Show a view's picture. Jupyter is also offered the `richer` formats, such as a widget."""
    if in_jupyter():
        data = base64.b64encode(view.picture.png).decode()
        bundle = {**richer, "image/png": data, "text/plain": view.description}
        show_bundle(bundle, {"image/png": {"alt": view.description}})
        return
    plt = importlib.import_module("matplotlib.pyplot")
    figure = plt.figure()
    figure.figimage(plt.imread(io.BytesIO(view.picture.png)), resize=True)
    plt.show()
    plt.close(figure)


def _ipywidgets() -> Any:
    """Return the ipywidgets module, or None if it is missing or this is not Jupyter."""
    try:
        return importlib.import_module("ipywidgets") if in_jupyter() else None
    except ImportError:
        return None


def _slider_box(
    widgets: Any,
    sliders: dict[str, Slider],
    first: _View,
    view_of: Callable[[dict[str, Any]], _View],
) -> Any:
    """Return a widget that has the sliders above a view, and redraws it when one moves."""
    controls = {
        name: widgets.SelectionSlider(
            options=[(_setting_label(value), index) for index, value in enumerate(each.values)],
            value=each.start,
            description=name,
            continuous_update=False,
            style={"description_width": "7em"},
            layout={"width": "32em", "max_width": "95%"},
        )
        for name, each in sliders.items()
    }
    picture = widgets.Image(format="png", layout={"align_self": "flex-start", "max_width": "100%"})
    text = widgets.HTML()

    def show_view(view: _View) -> None:
        picture.value = view.picture.png
        picture.layout.display = None if view.picture.png else "none"
        markup = "".join(block.html for block in view.blocks)
        # The class gives a table in a widget the look of any other table in JupyterLab.
        text.value = f'<div class="jp-RenderedHTMLCommon" style="line-height:1.4">{markup}</div>'

    def redraw(_: object) -> None:
        show_view(view_of({name: sliders[name].values[c.value] for name, c in controls.items()}))

    show_view(first)
    for control in controls.values():
        control.observe(redraw, "value")
    return widgets.VBox([*controls.values(), picture, text])


def _setting_label(value: object) -> str:
    """Return a setting's value as short text for a slider."""
    return f"{value:.3g}" if isinstance(value, float) else str(value)


def _table_block(table: Table) -> Block:
    """Return a block that shows an experiment table, with its title and labels translated."""
    title = lab_wording(table.title)
    names = [lab_wording(str(row)) for row in table.rows]
    body = [[name, *map(_table_number, row)] for name, row in zip(names, table.values)]
    cells = [[lab_wording(name) for name in (table.index, *table.columns)], *body]
    head, *escaped = [[html.escape(cell) for cell in row] for row in cells]
    rows = "".join(
        f"<tr><th>{name}</th><td>{'</td><td>'.join(rest)}</td></tr>" for name, *rest in escaped
    )
    markup = (
        f"<p><b>{html.escape(title)}</b></p><table style='margin-left:0'><thead><tr>"
        f"<th>{'</th><th>'.join(head)}</th></tr></thead><tbody>{rows}</tbody></table>"
    )
    return Block("\n".join([title, *aligned(cells)]), markup)


def _table_number(number: float) -> str:
    """Format a number, with no comma below 10,000: "3,108" would be misread beside "3.881"."""
    return f"{number:,.0f}" if 1e4 <= abs(number) < 1e9 else f"{number:.4g}"
