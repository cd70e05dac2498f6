import torch
import torch.nn as nn

torch.manual_seed(0)


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 2)
        self.num_classes = 2


class Pair(nn.Module):
    def __init__(self):
        super().__init__()
        self.g = nn.DataParallel(Net())

    def unwrap(self):
        for name, child in list(self.named_children()):
            setattr(self, name, child.module)

    def classes(self):
        return getattr(self.g, "module", self.g).num_classes


p = Pair()
p.unwrap()
print(p.classes())
