class Options:
    def __init__(self, require_grad):
        self.require_grad = require_grad
