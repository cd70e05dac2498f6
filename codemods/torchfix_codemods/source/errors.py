"""The one way in which reading a file fails."""


class Unreadable(Exception):
    """A file cannot be analysed. The message gives the cause, and the line where there is one."""
