"""The compiled core: one dynamic program or parser a module, arrays in and out, without the GIL."""
