import re

from .gateway import ROOT


def examples(page, language):
    """The code blocks of a page, whose path starts at docs/."""
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.S | re.M)
