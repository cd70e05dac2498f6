import torch


def transform(x, rank, scaled):
    spectrum = torch.rfft(x, 2, normalized=scaled)
    yield torch.irfft(spectrum, 2, signal_sizes=x.shape[-2:]), torch.irfft(spectrum, 1)
    yield torch.rfft(x, 1, onesided=False), torch.ifft(torch.fft(x + 1, 3), 3), torch.rfft(x, rank)
