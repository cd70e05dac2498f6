from torch._six import string_classes

__all__ = ["string_classes"]
