"""A published reading has no past, so it is asked of Cost Explorer, with the caller's own credentials."""

from veneer.sources.aws.history import demand, idle

__all__ = ["demand", "idle"]
