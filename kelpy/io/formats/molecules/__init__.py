"""Files of molecules, which are read as graphs."""
