"""Features sit above the core and call it. An option or a client's method imports one when it is first used."""
