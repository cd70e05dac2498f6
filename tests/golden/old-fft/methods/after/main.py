import numpy as np
import torch


def spectra(image, backend):
    return torch.view_as_real(torch.fft.rfft2(image)), backend.rfft(torch.ones(4)), np.fft.rfft([1], 2)
