"""Commitments and the room left in them. Knows neither where they are read nor how they steer."""

from veneer import moved

__getattr__ = moved.names_of(__name__)
