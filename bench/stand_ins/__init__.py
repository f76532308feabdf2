"""Light stand-ins for what surrounds a gateway: a model and a user's tab."""
