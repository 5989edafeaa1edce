"""The framework types that ship with layoutcalc, as data."""
