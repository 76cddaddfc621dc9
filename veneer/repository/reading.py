"""How PATHs are to be read, as the flags of any command say it."""

from typing import NamedTuple

from veneer.files.source import Source


class Reading(NamedTuple):
    exclude: tuple[str, ...] = ()  # globs
    values: tuple[Source, ...] = ()  # for charts, as helm's --values
    settings: tuple[str, ...] = ()  # likewise, as its --set


AS_IT_IS = Reading()
