import torch


def round_trip(wave, window):
    spec = torch.view_as_real(torch.stft(wave, 512, window=window, return_complex=True))
    yield torch.istft(torch.view_as_complex(spec), 512, window=window)
    yield torch.view_as_real(torch.stft(wave, 512, return_complex=True))
