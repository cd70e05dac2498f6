import os

import torch

state = torch.load("best.pt")
os.environ["CUDA_VISIBLE_DEVICES"] = state["gpus"]
model = torch.nn.Linear(2, 2).to("cuda" if torch.cuda.is_available() else "cpu")
model.load_state_dict(state["model"])
