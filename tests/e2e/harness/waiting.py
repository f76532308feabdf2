import time


def wait_until(condition, what, limit_s=30):
    """Returns the condition's first true value."""
    began = time.monotonic()
    while not (value := condition()):
        waited_s = time.monotonic() - began
        assert waited_s < limit_s, f"gave up waiting until {what}"
        # A long wait asks less often, to leave the cores to the work that it waits for.
        time.sleep(min(0.02 + waited_s / 20, 0.25))
    return value
