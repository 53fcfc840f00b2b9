"""The templates of HTML and LaTeX. Whatever they print is escaped, unless it is marked as safe."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from mlbench.report.document import Block, Cite, See, label, plain_text, stem
from mlbench.report.tables.table import as_cell, as_sentence, without_controls

if TYPE_CHECKING:
    import jinja2

# Braces are LaTeX's own.
_LATEX_DELIMITERS: dict[str, Any] = {
    "block_start_string": "<%",
    "block_end_string": "%>",
    "variable_start_string": "<<",
    "variable_end_string": ">>",
    "comment_start_string": "<#",
    "comment_end_string": "#>",
}


def filled(name: str, **values: Any) -> str:
    """Fill a template. One of LaTeX needs `setter`, the `Typesetter` that escapes its text."""
    return _environment(is_latex=name.endswith(".tex")).get_template(f"{name}.jinja").render(values)


@cache
def _environment(is_latex: bool) -> "jinja2.Environment":
    import jinja2  # a report in the terminal does without it
    from markupsafe import Markup

    @jinja2.pass_context
    def finalize(context: Any, value: Any) -> Any:
        if isinstance(value, Markup) or not isinstance(value, str):
            return value
        # Jinja escapes for HTML alone, and leaves Markup as it is.
        return Markup(context["setter"].text(value)) if is_latex else without_controls(value)

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        finalize=finalize,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **(_LATEX_DELIMITERS if is_latex else {}),
    )
    environment.filters |= {each.__name__: each for each in (as_cell, as_sentence, label, plain_text, stem)}
    for kind in (*get_args(Block), Cite, See):  # for `if block is Table`
        environment.tests[kind.__name__] = lambda value, kind=kind: isinstance(value, kind)
    return environment
