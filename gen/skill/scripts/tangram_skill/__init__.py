"""The commands of a generated skill. They read only the bytes that the entry script verified."""
