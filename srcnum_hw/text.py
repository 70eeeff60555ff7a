"""Text that comes from users' files and goes to a terminal."""


def printable(text: str) -> str:
    """Spell out control characters, so that a file name cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
