"""What a build promises its users, as its running programs show it.

A contract has sections. A section is a set of facts, and a fact is an item with one of its traits, such as
("POST /run body.intent", "string"). A build keeps a release's contract if it has all of that one's facts, so
an addition breaks nothing.
"""

from collections import defaultdict

from harness.model import Model

from . import command_line, settings
from .tour import Tour


def observe(folder):
    """Maps each section's name to its facts, for the build under test."""
    with Model() as model:
        tour = Tour(folder, model)
        tour.take()
    return tour.facts | {
        "command-line": set(command_line.facts(folder)),
        "settings": set(settings.facts(folder / "settings")),
    }


def write_section(file, facts):
    traits = defaultdict(list)
    for item, trait in sorted(facts):
        traits[item].append(trait)
    file.write_text("".join(f"{item}: {' '.join(words)}\n" for item, words in traits.items()))


def read_section(file):
    lines = (line.split(": ") for line in file.read_text().splitlines())
    return {(item, trait) for item, traits in lines for trait in traits.split()}
