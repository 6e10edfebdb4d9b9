"""Writes the tutorial's made-up export into the current folder: clicks.csv and products.csv."""

import csv
import random
from datetime import datetime, timedelta

RANGES = {
    "Camping": ["Tent", "Sleeping Bag", "Stove", "Lantern"],
    "Coffee": ["Grinder", "Kettle", "Dripper", "Scale"],
    "Cycling": ["Helmet", "Pump", "Lock", "Saddle"],
}
GRADES = ["Basic", "Classic", "Light", "Pro", "Elite"]
PRODUCTS = [(c, kind, grade) for c, kinds in RANGES.items() for kind in kinds for grade in GRADES]

rng = random.Random(1)
with open("products.csv", "w", newline="") as file:
    rows = csv.writer(file)
    rows.writerow(["sku", "name", "category", "price"])
    for n, (category, kind, grade) in enumerate(PRODUCTS):
        rows.writerow([f"P{n}", f"{grade} {kind}", category, 15 + 20 * GRADES.index(grade)])

with open("clicks.csv", "w", newline="") as file:
    rows = csv.writer(file, delimiter=";")
    rows.writerows([["Web shop export"], [], ["Visit ID", "SKU", "Event Time", "Event"]])
    for visit in range(3000):
        time = datetime(2026, 3, 1) + timedelta(minutes=10 * visit)
        at = rng.randrange(len(PRODUCTS))
        for step in range(rng.randint(1, 6)):
            event = rng.choices(["view", "add_to_cart", "remove_from_cart"], [90, 8, 2])[0]
            row = [visit, f"P{at}", f"{time + timedelta(minutes=step):%d.%m.%Y %H:%M}", event]
            rows.writerows([row] * (2 if rng.random() < 0.01 else 1))
            # Shoppers compare two grades of one product, or go on to another product of the range.
            at = at // 20 * 20 + (at + rng.choice([1, -1, 5, 5, 10])) % 20
