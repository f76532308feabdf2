import re
from collections import Counter

from extension.chrome import EXTENSION


def test_its_modules_share_no_names():
    """They are joined into one scope, where a second function of a name silently replaces the first."""
    source = "".join(file.read_text() for file in (EXTENSION / "adapter/script").glob("*.js"))
    names = re.findall(r"^(?:export )?(?:async )?(?:function\*?|class|const|let) (\w+)", source, re.MULTILINE)
    assert "entryPoints" in names
    assert [name for name, count in Counter(names).items() if count > 1] == []
