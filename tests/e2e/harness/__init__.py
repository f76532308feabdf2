"""What the end-to-end tests run against: the real gateway, and a scripted model and sites on loopback."""
