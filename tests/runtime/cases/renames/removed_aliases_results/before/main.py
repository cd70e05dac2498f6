import numpy as np
import torch
import torch._six
from torch._six import PY3, builtins, nan, queue

from recording import unchanged


def six():
    yield torch._six.inf, nan, PY3, queue.Queue, builtins.len, torch._six.string_classes
    yield torch._six.int_classes, torch._six.container_abcs.Mapping


def dtypes():
    kinds = np.int, np.float, np.complex, np.object, np.str, np.unicode
    kinds += np.float_, np.complex_, np.string_, np.unicode_, np.bool8, np.int0, np.uint0
    yield [np.dtype(kind).str for kind in kinds]


def constants_and_functions():
    yield np.Inf, np.Infinity, np.infty, np.PINF, np.NaN, np.NAN, np.alen([1, 2])
    numbers = np.array([1.5, 2.25, 0.0])
    results = np.product(numbers), np.cumproduct(numbers), np.alltrue(numbers), np.sometrue(numbers)
    yield [torch.tensor(result.tolist()) for result in (*results, np.round_(numbers), np.mat(numbers))]


unchanged(six, dtypes, constants_and_functions)
