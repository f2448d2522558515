"""The checks, sources and channels that other packages add by entry points.

A package is imported only when a file names what it adds, so a broken one harms nothing else.
"""

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib.metadata import entry_points
from inspect import isabstract
from typing import Generic, TypeVar, cast

from signoff.core.secrets import describe

T = TypeVar("T")


@dataclass
class Plugins(Generic[T]):
    group: str
    base: type

    @property
    def names(self) -> set[str]:
        return entry_points(group=self.group).names

    def load(self, name: str) -> type[T]:
        """Raises `ValueError`, to which a file's reader adds the line that names it."""
        point, *rivals = points = entry_points(group=self.group, name=name)
        packages = " and ".join(sorted(p.dist.name if p.dist else p.module for p in points))
        if rivals:
            raise ValueError(f'both {packages} add "{name}". Uninstall one.')
        try:
            with redirect_stdout(sys.stderr):  # Standard output may be promised to JSON.
                kind = point.load()
        except (Exception, SystemExit) as error:
            fault = f"could not be imported: {describe(error)}"
        else:
            if not (isinstance(kind, type) and issubclass(kind, self.base)):
                fault = f"is no subclass of signoff.{self.base.__name__}"
            elif isabstract(kind):
                fault = f"lacks {', '.join(sorted(vars(kind)['__abstractmethods__']))}"
            else:
                return cast(type[T], kind)
        cause = f'"{name}" comes from the package {packages}, whose {point.value} {fault}'
        raise ValueError(f"{cause}. Fix or upgrade that package.")
