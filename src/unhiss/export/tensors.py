"""Arithmetic that records ONNX operators, so that a graph reads like NumPy."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Operand: TypeAlias = "Tensor | NDArray[Any] | list[int] | float"


def _binary(operator: str, swapped: bool = False) -> Callable[["Tensor", Operand], "Tensor"]:
    return lambda a, b: Tensor(operator, b, a) if swapped else Tensor(operator, a, b)


class Tensor:
    """What `operator` makes of `inputs`. Numbers become float32, and lists int64."""

    __array_ufunc__ = None  # so that NumPy leaves `array * tensor` to this class

    def __init__(self, operator: str, *inputs: Operand, **attributes: int) -> None:
        self.operator, self.inputs, self.attributes = operator, inputs, attributes

    __add__, __radd__ = _binary("Add"), _binary("Add", swapped=True)
    __sub__, __rsub__ = _binary("Sub"), _binary("Sub", swapped=True)
    __mul__, __rmul__ = _binary("Mul"), _binary("Mul", swapped=True)
    __truediv__, __rtruediv__ = _binary("Div"), _binary("Div", swapped=True)
    __matmul__, __rmatmul__ = _binary("MatMul"), _binary("MatMul", swapped=True)
    __lt__, __gt__ = _binary("Less"), _binary("Greater")
    __and__, __or__ = _binary("And"), _binary("Or")

    def __neg__(self) -> "Tensor":
        return Tensor("Neg", self)

    def __abs__(self) -> "Tensor":
        return Tensor("Abs", self)

    def __getitem__(self, index: int | slice | NDArray[np.integer]) -> "Tensor":
        """Along the first axis."""
        if isinstance(index, slice):
            stop = np.iinfo(np.int32).max if index.stop is None else index.stop
            return Tensor("Slice", self, [index.start or 0], [stop], [0], [index.step or 1])
        return Tensor("Gather", self, np.array(index, np.int64))

    def reshape(self, *shape: int) -> "Tensor":
        return Tensor("Reshape", self, list(shape))

    def transpose(self) -> "Tensor":
        return Tensor("Transpose", self)

    def sum(self) -> "Tensor":
        return Tensor("ReduceSum", self)


exp, log, relu, sigmoid, tanh, minimum, maximum, where = (
    functools.partial(Tensor, operator)
    for operator in ("Exp", "Log", "Relu", "Sigmoid", "Tanh", "Min", "Max", "Where")
)


def concatenate(*parts: Operand, axis: int = -1) -> Tensor:
    return Tensor("Concat", *parts, axis=axis)


def columns(*parts: Tensor) -> Tensor:
    return concatenate(*(part.reshape(-1, 1) for part in parts))


def pad(x: Tensor, before: int, after: int) -> Tensor:
    """A vector, with zeros at its ends."""
    return Tensor("Pad", x, [before, after])


def smooth(average: Tensor, x: Tensor, factor: Operand) -> Tensor:
    return x + (average - x) * factor


@dataclass(frozen=True)
class Complex:
    """ONNX has no complex arithmetic."""

    real: Tensor
    imag: Tensor

    def map(self, function: Callable[[Tensor], Tensor]) -> "Complex":
        return Complex(function(self.real), function(self.imag))

    def scaled(self, factor: Operand) -> "Complex":
        return self.map(lambda part: part * factor)

    def conjugate(self) -> "Complex":
        return Complex(self.real, -self.imag)

    def power(self) -> Tensor:
        return self.real * self.real + self.imag * self.imag

    def __getitem__(self, index: slice | NDArray[np.integer]) -> "Complex":
        return self.map(lambda part: part[index])

    def __add__(self, z: "Complex") -> "Complex":
        return Complex(self.real + z.real, self.imag + z.imag)

    def __sub__(self, z: "Complex") -> "Complex":
        return Complex(self.real - z.real, self.imag - z.imag)

    def __mul__(self, z: "Complex | NDArray[np.complex128]") -> "Complex":
        a, b = self.real, self.imag
        return Complex(a * z.real - b * z.imag, a * z.imag + b * z.real)

    def __matmul__(self, z: NDArray[np.complex128]) -> "Complex":
        a, b = self.real, self.imag
        return Complex(a @ z.real - b @ z.imag, a @ z.imag + b @ z.real)
