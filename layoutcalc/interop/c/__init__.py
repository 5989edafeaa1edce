"""Has clang read C and C++ headers for a target."""
