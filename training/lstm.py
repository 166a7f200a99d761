"""oneDNN's LSTM as an operator that PyTorch can compile around. `nn.LSTM` splits the graph."""

from typing import Any

import torch
from torch import Tensor

_LSTM = 2  # oneDNN's number for the kind of cell


@torch.library.custom_op("unhiss::lstm", mutates_args=())
def lstm(x: Tensor, weights: list[Tensor], hidden: Tensor, cell: Tensor) -> list[Tensor]:
    """The outputs, the last hidden state and cell, and a workspace. The state gets no gradient."""
    settings = False, [], _LSTM, x.shape[-1], 1, True, False, False, True
    with torch.enable_grad():  # or it keeps no workspace
        tensors = (tensor.detach() for tensor in (x, *weights, hidden, cell))
        return list(torch.mkldnn_rnn_layer(*tensors, *settings))


@lstm.register_fake
def _shapes(x: Tensor, weights: list[Tensor], hidden: Tensor, cell: Tensor) -> list[Tensor]:
    workspace = x.new_empty(torch.library.get_ctx().new_dynamic_size(), dtype=torch.uint8)
    return [*map(torch.empty_like, (x, hidden, cell)), workspace]


@torch.library.custom_op("unhiss::lstm_backward", mutates_args=())
def _backward(saved: list[Tensor], outer: Tensor) -> list[Tensor]:
    *tensors, workspace = saved
    settings = False, _LSTM, outer.shape[-1], 1, True, True, False, [], False
    run = torch.ops.aten.mkldnn_rnn_layer_backward
    gradients = run(*tensors, outer, None, None, *settings, workspace)
    return [gradient.to(outer.dtype, copy=True) for gradient in gradients[:5]]


_backward.register_fake(lambda saved, outer: [torch.empty_like(tensor) for tensor in saved[:5]])


def _save(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    x, weights, hidden, cell = inputs
    ctx.save_for_backward(x, *weights, hidden, cell, *output)


def _gradients(ctx: Any, outer: list[Tensor]) -> tuple[Any, ...]:
    of_x, *of_weights = _backward(list(ctx.saved_tensors), outer[0].contiguous())
    return of_x, of_weights, None, None


lstm.register_autograd(_gradients, setup_context=_save)
