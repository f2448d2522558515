"""The base of everything that a user writes in YAML."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar, cast

from pydantic import (
    BaseModel,
    ConfigDict,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import InitErrorDetails

from signoff.core.errors import suggest
from signoff.core.plugins import Plugins

S = TypeVar("S", bound="Spec")

# Text that a user must fill in.
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Spec(BaseModel):
    """Strict about keys, since a misspelled one would silently change what runs."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,
    )

    @classmethod
    def keys_taken(cls) -> list[str]:
        return [field.alias or name for name, field in cls.model_fields.items()]

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, Mapping):
            known = cls.keys_taken()
            for key in data:
                if key not in known:
                    raise mistake(f'unknown key "{key}". {suggest(str(key), known)}', at=(key,))
        return data


def one_or_many(given: Any) -> Any:
    """For a `BeforeValidator`, so that a list of one needs no brackets."""
    return given if isinstance(given, list | tuple) else [] if given is None else [given]


def mistake(cause: str, at: tuple[str | int, ...]) -> ValidationError:
    """For a validator to raise when it knows the key at fault, so that the line is exact."""
    error = InitErrorDetails(type="value_error", loc=at, input=None, ctx={"error": cause})
    return ValidationError.from_exception_data("spec", [error])


def by_key(
    kinds: Mapping[str, type[S]], data: Any, info: ValidationInfo, plugins: Plugins[S] | None = None
) -> S:
    """Read a mapping as the kind whose key it has, such as `url` or `file`."""
    if isinstance(data, plugins.base if plugins else tuple(kinds.values())):
        return cast(S, data)
    keys = list(data) if isinstance(data, Mapping) else []
    present = [key for key in kinds if key in keys]
    known = list(kinds)
    # What is sound without them keeps its meaning, whatever other packages are installed.
    if plugins and not any(set(keys) <= set(kinds[key].keys_taken()) for key in present):
        known += sorted(added := plugins.names - set(kinds))
        if named := [key for key in keys if key in added]:
            kinds, present = {key: plugins.load(key) for key in named}, named
    if len(present) != 1:
        hint = f" {suggest(str(keys[0]), known)}" if keys and not present else ""
        raise ValueError(f"needs exactly one of these keys: {', '.join(known)}.{hint}")
    return kinds[present[0]].model_validate(data, context=info.context)
