import json

from extension.chrome import EXTENSION
from harness.gateway import BUILD


def test_the_agent_and_the_extension_hold_the_same_strict_script():
    script = (EXTENSION / "adapter/page_script.generated.js").read_text()
    assert script.startswith("globalThis[Symbol.for('glovebox')] ||= (() => {'use strict';")
    is_embedded = json.dumps(script, ensure_ascii=False).encode() in (BUILD / "glovebox-agent").read_bytes()
    assert is_embedded
