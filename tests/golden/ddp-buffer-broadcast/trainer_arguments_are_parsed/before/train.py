from transformers import HfArgumentParser, Trainer, TrainingArguments


class PairTrainer(Trainer):
    def compute_loss(self, model, inputs, return_outputs=False):
        return (model(inputs["chosen"]) - model(inputs["rejected"])).mean()


def main(net):
    (arguments,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()
    PairTrainer(net, arguments).train()
