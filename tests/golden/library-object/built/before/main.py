from torch.library import Library

operators = Library("shapes", "DEF")
