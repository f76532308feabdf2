"""One scripted solver for each task. Importing a module registers its solvers."""

from . import applications, clicking, forms, reading, widgets
from .episode import SOLVERS

__all__ = ["SOLVERS", "applications", "clicking", "forms", "reading", "widgets"]
