"""The keywords that only some schemas have, or only some inputs need."""
