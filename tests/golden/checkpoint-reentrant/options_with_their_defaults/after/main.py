from torch.utils.checkpoint import checkpoint, noop_context_fn


def run(block, x, tracing):
    yield checkpoint(block, x, debug=False, context_fn=noop_context_fn, use_reentrant=True)
    yield checkpoint(block, x, debug=tracing, use_reentrant=False)
    yield checkpoint(block, x, debug=True, use_reentrant=False)
