"""Cover pools."""

from pydantic import Field

from veneer.config.section import Section


class Cover(Section):
    enabled: bool = False
    max_node_cpu: int = Field(default=16, ge=1)
    move: bool = False
    moves_per_hour: int = Field(default=30, ge=1)
