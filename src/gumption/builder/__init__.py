"""Building a brain from Python values rather than from text."""

from gumption.builder.builder import Builder
from gumption.builder.lists import Item, Items, Places
from gumption.builder.values import NamedQuantity, Quantity

__all__ = ["Builder", "Item", "Items", "NamedQuantity", "Places", "Quantity"]
