"""Cover pools."""

from pydantic import Field

from veneer.config.section import Section


class Cover(Section):
    enabled: bool = False
    max_node_cpu: int = Field(default=16, ge=1)
