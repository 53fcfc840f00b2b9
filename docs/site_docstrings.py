"""An extension for the reference. Our docstrings say `name : meaning`, where NumPy's say `name : type`."""

import re

import griffe


class MeaningsBelowNames(griffe.Extension):
    def on_instance(self, *, obj, **_):
        if obj.docstring:
            obj.docstring.value = re.sub(r"(?m)^(\w+(?:, \w+)*) : ", r"\1\n    ", obj.docstring.value)
