import numpy as np
import torch


def spectra(image, backend):
    return image.rfft(2), backend.rfft(torch.ones(4)), np.fft.rfft([1], 2)
