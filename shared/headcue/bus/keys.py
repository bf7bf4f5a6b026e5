"""CURVE keys: the file that another machine holds, and the broker's folder."""

import contextlib
from pathlib import Path
from typing import Annotated, Literal, Self

import zmq
from pydantic import BaseModel, Field, ValidationError

from headcue.errors import UserError
from headcue.files.output import whole_file

Z85Key = Annotated[str, Field(pattern=r"^[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}$")]
MAX_FILE_BYTES = 4096


class _Stored(BaseModel, defer_build=True):
    version: Literal[1] = 1
    public_key: Z85Key

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.expanduser().open("rb") as file:
                return cls.model_validate_json(file.read(MAX_FILE_BYTES).decode("utf-8-sig"))
        except OSError as error:
            cause = str(error.strerror)
        except (ValidationError, UnicodeDecodeError):
            cause = "it is damaged, or another kind of file"
        raise UserError(f"Cannot use the key {path}: {cause}. `headcue keys add NAME` makes one.")

    def write(self, path: Path) -> None:
        with whole_file(path) as draft:
            draft.chmod(0o600)
            draft.write_text(self.model_dump_json(indent=2) + "\n")


class Permit(_Stored):
    """An entry of the allow-list. It holds no secret."""

    listen_only: bool


class BrokerKey(_Stored):
    secret_key: Z85Key = Field(repr=False)


class ClientKey(BrokerKey, Permit):
    """`listen_only` here only makes for a clear message: the broker goes by its own list."""

    broker_public_key: Z85Key


class KeyFolder:
    """`broker.key`, and the allow-list: a file `allowed/NAME.json` for each key."""

    def __init__(self, folder: Path):
        self.folder = folder.expanduser()

    def broker_key(self) -> BrokerKey:
        return BrokerKey.read(self.folder / "broker.key")

    def permits(self) -> dict[str, Permit]:
        """A damaged entry admits nobody, and shuts out nobody else."""
        permits = {}
        for path in sorted(self.folder.glob("allowed/*.json")):
            with contextlib.suppress(UserError):
                permits[path.stem] = Permit.read(path)
        return permits

    def add(self, name: str, listen_only: bool, key_file: Path) -> None:
        if not name.replace("-", "").replace("_", "").isalnum():
            raise UserError(f"A key cannot be called {name!r}. Use letters, digits, - and _.")
        if name in self.permits():
            raise UserError(f"There is a key {name} already. Revoke it, or choose another name.")
        if key_file.exists() or key_file.resolve() == (self.folder / "broker.key").resolve():
            raise UserError(f"{key_file} is taken. Choose another file with -o.")
        if not (self.folder / "broker.key").exists():
            public, secret = _new_pair()
            BrokerKey(public_key=public, secret_key=secret).write(self.folder / "broker.key")
        public, secret = _new_pair()
        ClientKey(
            public_key=public,
            secret_key=secret,
            listen_only=listen_only,
            broker_public_key=self.broker_key().public_key,
        ).write(key_file)
        Permit(public_key=public, listen_only=listen_only).write(self._permit_file(name))

    def revoke(self, name: str) -> None:
        if name not in self.permits():
            raise UserError(f"There is no key {name} in {self.folder}. See `headcue keys list`.")
        try:
            self._permit_file(name).unlink()
        except OSError as error:
            raise UserError(f"Cannot revoke {name}: {error.strerror}. Check the owner.") from None

    def _permit_file(self, name: str) -> Path:
        return self.folder / "allowed" / f"{name}.json"


def _new_pair() -> tuple[str, str]:
    public, secret = zmq.curve_keypair()
    return public.decode(), secret.decode()
