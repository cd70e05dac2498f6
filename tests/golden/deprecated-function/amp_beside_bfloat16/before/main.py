import torch

with torch.autocast("cuda", torch.bfloat16):
    with torch.cuda.amp.autocast(), torch.cuda.amp.autocast(enabled=False):
        pass
