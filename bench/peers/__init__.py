"""What Glovebox is compared with."""
