from torch import nn


class Captioner(nn.Linear):
    def __init__(self):
        super().__init__(2, 2)
        self.vocab = ["a"]

    def word(self, index):
        return self.vocab[index]


model = Captioner()
spread = nn.DataParallel(model)
spread.vocab = getattr(model, "vocab", None)
print(spread.vocab)
