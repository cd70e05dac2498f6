import torch

from checks import same

wave, window = torch.randn(32), torch.hann_window(8)
spectrum = wave.stft(8, window=window)
assert spectrum.shape == (5, 17, 2) and spectrum.dtype == torch.float32
same(torch.istft(spectrum * 2, 8, window=window), 2 * wave)
real, imaginary = spectrum.unbind(-1)
same(torch.istft(torch.stack([-real, -imaginary], dim=-1), 8, window=window), -wave)
