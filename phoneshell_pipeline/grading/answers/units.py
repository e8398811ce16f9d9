"""The units that a number may carry, and how those of one quantity convert."""

from decimal import Decimal
from typing import NamedTuple

import regex

from phoneshell_pipeline.screen import fold


class Unit(NamedTuple):
    quantity: str
    size: Decimal = Decimal(1)


# Each size and its names. A name of more than three letters also stands for its plural. iOS counts bytes in thousands.
_TABLE = {
    "data": {"1": "byte", "1e3": "kb kilobyte", "1e6": "mb megabyte", "1e9": "gb gigabyte", "1e12": "tb terabyte"},
    "time": {
        "0.001": "ms millisecond", "1": "s sec secs second 秒", "60": "min mins minute 分钟 分",
        "3600": "h hr hrs hour 小时 時間", "86400": "d day days 天", "604800": "wk week",
    },
    "length": {
        "0.001": "mm millimetre millimeter", "0.01": "cm centimetre centimeter", "1": "m metre meter",
        "1000": "km kilometre kilometer", "0.0254": "inch inches", "0.3048": "ft foot feet", "1609.344": "mi mile",
    },
    "mass": {"1": "g gram", "1000": "kg kilogram kilo", "28.349523125": "oz ounce", "453.59237": "lb lbs"},
    "volume": {"1": "ml millilitre milliliter", "1000": "l litre liter"},
    "percent": {"1": "% percent"},
    "dollars": {"1": "$ us$ usd dollar buck", "0.01": "¢ cent"},
    "euros": {"1": "€ eur euro"},
    "pounds": {"1": "£ gbp pound"},
    "yen or yuan": {"1": "¥ jpy yen 円 cny yuan 元"},
    "rupees": {"1": "₹ inr rupee"},
    "celsius": {"1": "°c celsius"},
    "fahrenheit": {"1": "°f fahrenheit"},
}  # fmt: skip
UNITS = {
    spelling: Unit(quantity, Decimal(size))
    for quantity, sizes in _TABLE.items()
    for size, names in sizes.items()
    for name in names.split()
    for spelling in ((name, f"{name}s") if len(name) > 3 else (name,))
}
CURRENCY = r"(?:(?:US)?\$|[€£¥₹]|USD|EUR|GBP|JPY|CNY|INR)"


def unit_named(name: str) -> Unit:
    """A name that is not in the table, such as "alarms", is a quantity of its own."""
    return UNITS.get(fold(name)) or Unit(fold(name).removesuffix("s"))


def any_of(names: list[str]) -> str:
    """A regex that prefers the longest."""
    return "|".join(regex.escape(name) for name in sorted(names, key=len, reverse=True))
