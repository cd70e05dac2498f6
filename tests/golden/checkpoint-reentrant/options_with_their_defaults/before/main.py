from torch.utils.checkpoint import checkpoint, noop_context_fn


def run(block, x, tracing):
    yield checkpoint(block, x, debug=False, context_fn=noop_context_fn)
    yield checkpoint(block, x, debug=tracing)
    yield checkpoint(block, x, debug=True)
