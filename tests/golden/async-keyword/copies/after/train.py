def move(inputs, targets, buffer):
    buffer.copy_(inputs, non_blocking = False)
    return inputs.cuda(0, non_blocking=True), targets.cuda(non_blocking=True)
