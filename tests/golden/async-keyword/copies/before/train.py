def move(inputs, targets, buffer):
    buffer.copy_(inputs, async = False)
    return inputs.cuda(0, async=True), targets.cuda(async=True)
