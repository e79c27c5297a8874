"""The user's settings: one TOML file in the home. Each field of `Settings` is one of them."""

from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from memvouch.identity.home import Home
from memvouch.system.files import PRIVATE_FILE, PRIVATE_FOLDER, make_folder, replace_file, reporting
from memvouch.system.locks import locked
from memvouch_protocol.errors import Malformed, NotFound
from memvouch_protocol.limits import MAX_RESULTS, MAX_SMALL_FILE_BYTES
from memvouch_verifier.files import read_bounded


class Settings(msgspec.Struct, frozen=True):
    color: Annotated[
        Literal["auto", "always", "never"],
        Meta(description="when output is coloured: auto, always or never"),
    ] = "auto"
    k: Annotated[
        int,
        Meta(
            ge=1,
            le=MAX_RESULTS,
            description=f"how many memories a recall returns: from 1 to {MAX_RESULTS:,}",
        ),
    ] = 10


_TYPES: dict[str, Any] = Settings.__annotations__


def load(home: Home) -> Settings:
    """The defaults, but for what the file says. There need be no file."""
    values = _parse(home.settings, _read(home.settings))
    try:
        return Settings(**{name: _checked(name, value) for name, value in values.items()})
    except Malformed as error:
        raise Malformed(f"{home.settings}: {error.message}", error.hint) from None


def save(home: Home, name: str, typed: str) -> object:
    """Change one setting, and return its value. The rest of the file stays as it was typed."""
    import tomlkit

    value = _checked(name, typed)
    with reporting("save the settings"):
        make_folder(home.folder, PRIVATE_FOLDER)
        with locked(home.settings.with_suffix(".lock")):
            text = _read(home.settings)
            _parse(home.settings, text)  # other values may be wrong: this is how they are mended
            document = tomlkit.parse(text)
            document[name] = value
            # Resolved, because people keep such a file elsewhere and link to it.
            replace_file(home.settings.resolve(), [document.as_string().encode()], PRIVATE_FILE)
    return value


def meaning(name: str) -> str:
    """What a setting does, and the values that it takes. An unknown name is refused."""
    if name not in _TYPES:
        raise Malformed(
            f"There is no setting {name[:80]!r}.", f"The settings are: {', '.join(_TYPES)}."
        )
    return str(get_args(_TYPES[name])[1].description)


def _checked(name: str, value: object) -> Any:
    hint = f"{name} is {meaning(name)}."
    spelled = value.strip().lower() if isinstance(value, str) else value
    try:
        return msgspec.convert(spelled, _TYPES[name], strict=False)
    except (msgspec.ValidationError, UnicodeError):
        raise Malformed(f"{name} cannot be {value!r:.80}.", hint) from None


def _read(path: Path) -> str:
    try:
        return read_bounded(path, MAX_SMALL_FILE_BYTES).decode("utf-8-sig").replace("\r\n", "\n")
    except NotFound:
        return ""
    except UnicodeError:
        raise Malformed(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None


def _parse(path: Path, text: str) -> dict[str, Any]:
    if not text:
        return {}
    import tomllib

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise Malformed(
            f"{path} is not TOML: {error}.", "Correct it, or delete it to get the defaults."
        ) from None
