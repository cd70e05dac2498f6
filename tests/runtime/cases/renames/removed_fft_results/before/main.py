import torch

from recording import sample, unchanged

signal, pairs = sample(2, 3, 4), sample(2, 2, 3, 2)


def forward():
    for scaled in (False, True):
        yield torch.rfft(signal, 1, scaled), torch.rfft(signal, 2, normalized=scaled, onesided=False)
    yield torch.rfft(signal, 3), torch.rfft(signal, 2).view(-1), torch.ones(4).rfft(1)


def backward():
    yield torch.irfft(pairs, 1), torch.irfft(pairs, 2), torch.irfft(pairs, 3, normalized=True)
    yield torch.irfft(pairs, 1, signal_sizes=(4,)), torch.irfft(pairs, 2, signal_sizes=(2, 4))
    yield torch.irfft(torch.rfft(signal, 2), 2, signal_sizes=signal.shape[1:])
    full = torch.rfft(signal, 2, onesided=False)
    yield torch.irfft(full, 2, onesided=False), torch.irfft(pairs, 1, onesided=False)


def complex_to_complex():
    yield torch.fft(pairs, 1), torch.fft(pairs.transpose(1, 2), 2, True), torch.ifft(pairs, 3)


def short_time():
    window = torch.hann_window(4)
    spectrum = torch.stft(sample(8), 4, window=window)
    yield spectrum, torch.istft(spectrum, 4, window=window)
    yield torch.stft(sample(8), 4, 2, window=window, return_complex=False)


unchanged(forward, backward, complex_to_complex, short_time)
