from torch import ger, qr
