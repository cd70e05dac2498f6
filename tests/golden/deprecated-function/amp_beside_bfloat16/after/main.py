import torch

with torch.autocast("cuda", torch.bfloat16):
    with torch.amp.autocast("cuda", dtype=torch.float16), torch.amp.autocast("cuda", enabled=False):
        pass
