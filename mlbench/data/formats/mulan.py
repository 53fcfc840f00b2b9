"""Mulan's XML file, which names the labels of an ARFF file."""

from xml.parsers import expat

from mlbench.data import limits
from mlbench.data.files import File
from mlbench.errors import InputError


def label_names(file: File) -> list[str]:
    """The name of every `<label>`, at any depth: the inner nodes of a hierarchy are labels too."""
    limits.require_at_most(limits.MAX_XML_BYTES, len(file.content), "bytes", file.name)
    parser = expat.ParserCreate(namespace_separator=" ")
    names: list[str] = []
    open_tags: list[str] = []

    def place() -> str:
        return f"{file.name}, line {parser.CurrentLineNumber}"

    def start(tag: str, attributes: dict[str, str]) -> None:
        open_tags.append(tag)
        limits.require_at_most(limits.MAX_XML_DEPTH, len(open_tags), "levels of nesting", place())
        if tag.split()[-1].lower() == "label":
            if "name" not in attributes:
                raise InputError(f"{place()}: a <label> has no name.")
            names.append(attributes["name"])

    def refuse_entity(*_: object) -> None:
        raise InputError(f"{place()}: a label file may not declare XML entities.")

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_tags.pop()
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(file.text(), True)
    except expat.ExpatError as error:
        raise InputError(
            f"{file.name}, line {error.lineno}: {expat.ErrorString(error.code)} in the XML."
        ) from error
    if not names:
        raise InputError(f'{file.name}: there is no <label name="..."> element.')
    return names
