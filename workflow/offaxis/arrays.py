"""The array type of the library's annotations."""

from typing import Any

from numpy.typing import NDArray

type Array = NDArray[Any]
