"""The record of nodes that have gone."""

from veneer.config.section import Section


class Replacements(Section):
    remember: bool = False  # it takes the rights to write one ConfigMap, and to list Events
