"""The parts of check-catalogue.py."""
