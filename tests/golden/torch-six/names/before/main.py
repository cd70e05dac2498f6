from torch._six import container_abcs, inf, int_classes, string_classes  # Python 2
from torch._six import with_metaclass

print(isinstance(inf, (string_classes, int_classes, container_abcs.Mapping)), with_metaclass)
