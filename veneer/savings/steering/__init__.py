"""Turns the room in commitments into objects that steer Karpenter.

`standing` says whether each commitment can be relied on. `allocator` gives each pair of commitment and pool a
grant. `cover`, `discount` and `moves` turn grants into objects, and `writes` puts those in a safe order.
"""
