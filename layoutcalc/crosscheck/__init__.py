"""Second opinions: ctypes, a C compiler and the installed .NET."""
