import torch


def round_trip(wave, window):
    spec = torch.stft(wave, 512, window=window)
    yield torch.istft(spec, 512, window=window)
    yield torch.stft(wave, 512, return_complex=False)
