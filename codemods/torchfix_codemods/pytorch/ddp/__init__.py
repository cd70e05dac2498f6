"""DistributedDataParallel: its spellings, the buffers of what it wraps, and how it is called."""
