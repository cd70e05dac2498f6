from torch import nn


class Classifier(nn.Module):
    def validation_epoch_end(self, outputs):
        return sum(outputs)
