import torch


def transform(x, rank, scaled):
    spectrum = torch.view_as_real(torch.fft.rfft2(x, norm="ortho" if scaled else None))
    yield torch.fft.irfft2(torch.view_as_complex(spectrum.contiguous()), s=x.shape[-2:]), torch.fft.irfft(torch.view_as_complex(spectrum.contiguous()), n=2 * spectrum.size(-2) - 1)
    yield torch.view_as_real(torch.fft.fft(x)), torch.view_as_real(torch.fft.ifftn(torch.view_as_complex(torch.view_as_real(torch.fft.fftn(torch.view_as_complex((x + 1).contiguous()), dim=(-3, -2, -1))).contiguous()), dim=(-3, -2, -1))), torch.rfft(x, rank)
