string_classes = (str, bytes)

__all__ = ["string_classes"]
