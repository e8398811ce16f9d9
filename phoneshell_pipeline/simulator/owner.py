"""What the phone's made-up owner keeps on it. Every simulated phone starts with the same data."""

from random import Random

from phoneshell_pipeline.simulator.data import Alarm, Contact, Message, Note, PhoneData, Reminder, Safari, Settings
from phoneshell_pipeline.simulator.spec import SimulatorSpec

HOUR, DAY = 3600, 86400

REMINDERS = (
    "Buy oat milk",
    "Call the dentist",
    "Pay electricity bill",
    "Pay water bill",
    "Renew passport",
    "Return library books",
    "Book car service",
    "Water the ferns",
    "Order printer ink",
    "Email the landlord",
    "Pick up dry cleaning",
    "Back up laptop",
    "Buy birthday card for Priya",
    "Descale the kettle",
    "Cancel gym trial",
    "Replace smoke alarm battery",
    "Send invoice 1042",
    "Send invoice 1024",
)
COMPLETED_REMINDERS = ("Post the tax return", "Bleed the radiators")
TABS = (("", "example.com/parcel"), ("example.org", "example.org/menu"), ("",))
NOTES = (
    ("Groceries\nEggs, spinach, rice, lemons", 120),
    ("Guest Wi-Fi\nNetwork: Harbour Guest\nPassword: otter-4471", 3 * HOUR),
    ("Trip to Lisbon\nFlight TP1363 leaves at 6:20 AM\nHotel: Casa Amarela\nBooking code: QX7R2M", DAY),
    ("Trip to Lisbon (old)\nFlight TP1351 leaves at 9:05 AM\nBooking code: LM3K9P", 2 * DAY),
    ("Pancake recipe\n250 g flour\n2 eggs\n300 ml milk\nRest the batter for 12 minutes", 4 * DAY),
    ("Meeting notes\nBudget is 4800\nDeadline is 14 November\nAsk Omar about the venue", 6 * DAY),
    ("Bike lock\nThe code is 2719", 12 * DAY),
    ("Books to read\nMiddlemarch\nThe Odyssey\nPersuasion", 30 * DAY),
)
CONTACTS = (
    ("Alex", "Morgan", "Northwind Traders", "(202) 555-0101", "alex.morgan@example.com"),
    ("Alex", "Morgen", "Fjord Design", "(202) 555-0102", "alex@example.org"),
    ("Alexa", "Morgan", "", "(202) 555-0103", "alexa.m@example.com"),
    ("Ben", "Carter", "Carter Plumbing", "(202) 555-0114", "ben@example.com"),
    ("Chloe", "Dubois", "", "(202) 555-0125", "chloe.dubois@example.org"),
    ("Dana", "Whitfield", "Harbour Lettings", "(202) 555-0136", "dana@example.com"),
    ("Elena", "Rossi", "Bright Smile Dental", "(202) 555-0147", "rossi@example.org"),
    ("Grace", "Kim", "", "(202) 555-0158", "grace.kim@example.com"),
    ("Jon", "Smith", "Smith Garage", "(202) 555-0161", "jon@example.com"),
    ("John", "Smith", "Atlas Bank", "(202) 555-0162", "john.smith@example.com"),
    ("Maria", "Garcia", "City Library", "(202) 555-0173", "maria.garcia@example.org"),
    ("Omar", "Haddad", "Northwind Traders", "(202) 555-0184", "omar@example.com"),
    ("Priya", "Nair", "", "(202) 555-0195", "priya.nair@example.com"),
    ("Sam", "Lee", "Lee & Partners", "(202) 555-0106", "sam.lee@example.org"),
    ("Tomas", "Young", "", "(202) 555-0117", ""),
)
MESSAGES = (
    ("Dana Whitfield", "The new door code is 5830.", False, 5 * DAY),
    ("Dana Whitfield", "Thanks, noted.", True, 5 * DAY - 600),
    ("Ben Carter", "The repair comes to 135 for parts and 90 for labour.", False, 3 * DAY),
    ("Alex Morgan", "Can you bring the projector on Friday?", False, 2 * DAY),
    ("Alex Morgan", "Yes. Which room?", True, 2 * DAY - 300),
    ("Alex Morgan", "Room 214, second floor.", False, 2 * DAY - 600),
    ("Omar Haddad", "My train gets in at 8:15 AM.", False, DAY),
    ("Omar Haddad", "Change of plan, it now gets in at 8:50 AM.", False, DAY - HOUR),
    ("Priya Nair", "Dinner on Thursday?", True, 2 * HOUR),
    ("Priya Nair", "Yes! 7:15 PM at Olive Tree.", False, HOUR),
)


def owners_data(spec: SimulatorSpec) -> PhoneData:
    chance, profile = Random(0), spec.profile
    completed = COMPLETED_REMINDERS if profile.hides_completed else ()
    return PhoneData(
        settings=Settings(
            auto_lock_seconds=spec.auto_lock_seconds,
            time_24_hour=spec.clock == 24,
            auto_correction=spec.profile.corrects_typing,
            predictive_text=spec.profile.corrects_typing,
        ),
        alarms=[
            Alarm(6, 45, "Work", repeat=(0, 1, 2, 3, 4)),
            Alarm(7, 30, enabled=False),
            Alarm(9, 0, "Gym", enabled=False, repeat=(5, 6)),
            Alarm(21, 30, "Medication", repeat=tuple(range(7))),
            *(Alarm(chance.randrange(24), chance.randrange(60), enabled=False) for _ in range(spec.extra_alarms)),
        ],
        cities=["Cupertino", "New York", "London"],
        reminders=[Reminder(title) for title in REMINDERS] + [Reminder(title, True) for title in completed],
        notes=[Note(text, -age) for text, age in NOTES],
        contacts=[Contact(*fields) for fields in CONTACTS],
        messages=[Message(thread, text, sent, -age) for thread, text, sent, age in MESSAGES],
        safari=Safari([list(tab) for tab in TABS], len(TABS) - 1) if profile.owner_has_tabs else Safari(),
    )
