class Refusal(Exception):
    """Bad input, or a step that cannot be taken now. The message is for whoever asked."""
