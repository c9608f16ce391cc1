"""The one error that the add-on expects."""


class LinkError(Exception):
    """Its text is shown in the panel."""
