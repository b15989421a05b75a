"""The name under which hidapi is imported outside Linux."""

from hidraw import device, enumerate

__all__ = ["device", "enumerate"]
