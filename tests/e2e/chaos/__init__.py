"""A seeded run of faults against working clients, and the audit of what came of it."""
