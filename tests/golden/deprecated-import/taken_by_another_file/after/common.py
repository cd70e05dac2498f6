from torch import outer as ger, qr
