"""All the web that the simulated Safari can reach. Every fact here is made up."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Link:
    label: str
    address: str


@dataclass(frozen=True)
class Picture:
    """A word that exists only in pixels."""

    word: str


@dataclass(frozen=True)
class Form:
    fields: tuple[str, ...]
    button: str
    leads_to: str


Block = str | Link | Picture | Form

# The first block of a page is its title.
PAGES: dict[str, tuple[Block, ...]] = {
    "example.com": (
        "Example Domain",
        "This domain is for use in illustrative examples in documents.",
        Link("More information...", "example.org/domains"),
    ),
    "example.org/domains": (
        "Reserved Domains",
        "Example domains are set aside by RFC 2606 and cannot be registered.",
    ),
    "example.org": (
        "Harbour Town Guide",
        Link("Library", "example.org/library"),
        Link("Ferry Timetable", "example.org/ferry"),
        Link("Cafe Menu", "example.org/menu"),
        Link("Town History", "example.org/history"),
        Link("Poster", "example.org/poster"),
        Link("Newsletter", "example.org/newsletter"),
    ),
    "example.org/library": (
        "Library",
        "Weekdays: 9:00 AM to 6:30 PM",
        "Saturday: 10:00 AM to 4:00 PM",
        "Closed on Sunday",
        "Phone: (202) 555-0140",
    ),
    "example.org/ferry": (
        "Ferry Timetable",
        "The first ferry leaves at 6:10 AM from Pier 4.",
        "The last ferry leaves at 10:40 PM from Pier 2.",
        "The crossing takes 35 minutes.",
        "An adult ticket costs $14 and a child ticket costs $6.",
    ),
    "example.org/menu": ("Cafe Menu", "Soup: $7", "Sandwich: $9", "Lemon cake: $5", "Coffee: $4"),
    "example.org/history": (
        "Town History",
        *(f"In {1800 + 5 * step} the town had {400 + 37 * step} houses." for step in range(40)),
        "The lighthouse keeper was named Edith Marlowe.",
    ),
    "example.org/poster": ("Poster", "Written word: HARVEST", Picture("LANTERN")),
    "example.org/newsletter": ("Newsletter", Form(("Name", "Email"), "Subscribe", "example.org/thanks")),
    "example.org/thanks": ("Thank You", "Your confirmation number is 60417."),
    "example.com/recipe": ("Soft-Boiled Eggs", "Boil the eggs for 6 minutes.", "Cool them in water for 2 minutes."),
    "example.com/parcel": ("Parcel Tracking", "Parcel ZX-4418 is in locker 27.", "The pickup code is 903166."),
}
