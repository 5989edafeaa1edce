"""Pure calculators: a declared type and a platform in, a layout out."""
