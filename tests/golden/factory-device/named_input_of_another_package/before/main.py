import torch


def continue_text(runner, tokens):
    places = torch.arange(tokens.shape[1], device=tokens.device)
    inputs = {"input_ids": tokens, "position_ids": places, "attention_mask": torch.ones(1, tokens.shape[1])}
    outputs = runner.network.step(**inputs)
    return outputs.logits
