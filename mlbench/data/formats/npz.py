"""NumPy's .npy files and .npz archives. Nothing is unpickled."""

import io
from functools import partial
from tokenize import TokenError

from numpy.lib import format as npy

from mlbench.arrays import Array
from mlbench.data import limits
from mlbench.data.files import File, plain_name
from mlbench.data.formats.variables import Variables
from mlbench.errors import InputError


def variables(file: File) -> Variables:
    if file.suffix == ".npy":
        return {"X": partial(_read, file)}
    return {plain_name(member.name).stem: partial(_read, member) for member in file.members()}


def _read(member: File) -> Array | None:
    stream = io.BytesIO(member.content)
    try:
        is_first_version = npy.read_magic(stream) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(
            stream
        )
        if dtype.kind not in "biuf":
            return None
        limits.require_shape(shape, member.name)
        return npy.read_array(io.BytesIO(member.content), allow_pickle=False)
    except InputError:
        raise
    except (ValueError, SyntaxError, TokenError) as error:
        raise InputError(f"{member.name}: not a NumPy array, or cut off.") from error
