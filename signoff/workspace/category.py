"""Kinds of work within one deployment."""

from signoff.core.spec import Spec


class Category(Spec):
    """One kind of work, with its own criteria, tags and value."""
