"""The one exception that users are meant to see."""


class AuditError(ValueError):
    """A refusal whose message names the cause and the remedy; the command line prints it as it is."""
