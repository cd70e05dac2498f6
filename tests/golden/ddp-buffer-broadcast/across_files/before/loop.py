class Loop:
    def __init__(self, *, network):
        self.network = network

    def loss(self, views):
        total = 0
        for view in views:
            total = total + self.network(view).mean()
        return total

    def run(self, batches):
        for views in batches:
            self.loss(views).backward()
