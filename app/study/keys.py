"""The study's random key, wrapped once for each account and once for recovery."""

import base64
import hashlib
import secrets
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap, aes_key_wrap
from filelock import FileLock
from pydantic import BaseModel, ConfigDict, ValidationError

from trailpen.app.errors import InputError, StudyError
from trailpen.app.files.disk import write_whole

FORMAT = 4
KEYS_FILE, SPARE_FILE = "keys.json", "keys-spare.json"
LEAST_PASSPHRASE_LENGTH = 8
_SEALING = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)  # RFC 9180


class _Stored(BaseModel):
    model_config = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex")


class Slot(_Stored):
    """The key under one secret. The costs are the second choice of RFC 9106."""

    salt: bytes
    wrapped: bytes = b""
    iterations: int = 3
    lanes: int = 4
    memory_kib: int = 65536
    #: An account's secret wraps a private key, to which the study's is sealed. So the study's key can be
    #: changed without anyone's passphrase. The recovery key wraps the study's key itself.
    public: bytes | None = None
    sealed: bytes | None = None

    @classmethod
    def wrap(cls, key: bytes, secret: str) -> Self:
        slot = cls(salt=secrets.token_bytes(16))
        slot.wrapped = aes_key_wrap(slot._derive(secret), key)
        return slot

    def unwrap(self, secret: str) -> bytes | None:
        try:
            key = aes_key_unwrap(self._derive(secret), self.wrapped)
        except InvalidUnwrap:
            return None
        return _SEALING.decrypt(self.sealed, X25519PrivateKey.from_private_bytes(key)) if self.sealed else key

    def seal(self, key: bytes) -> Self:
        assert self.public
        self.sealed = _SEALING.encrypt(key, X25519PublicKey.from_public_bytes(self.public))
        return self

    def _derive(self, secret: str) -> bytes:
        argon2 = Argon2id(
            salt=self.salt,
            length=32,
            iterations=self.iterations,
            lanes=self.lanes,
            memory_cost=self.memory_kib,
        )
        return argon2.derive(unicodedata.normalize("NFKC", secret).encode(errors="surrogateescape"))


class _Header(BaseModel):
    format: int


class Keyring(_Stored):
    format: int = FORMAT
    demo: bool
    accounts: dict[str, Slot]
    recovery: Slot
    #: While the study's key is being changed, the old one wrapped in the new.
    former_key: bytes | None = None
    #: Tells a damaged file from a wrong passphrase.
    checksum: str = ""

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / KEYS_FILE
        damaged = StudyError(
            f"{path} is damaged or missing. Copy {SPARE_FILE}, which lies beside it, to that name."
        )
        try:
            text = path.read_bytes()
            if _Header.model_validate_json(text).format > FORMAT:
                raise StudyError(f"{folder} was made by a newer Trailpen. Update this one to open it.")
            keyring = cls.model_validate_json(text)
        except FileNotFoundError, NotADirectoryError:
            if (folder / SPARE_FILE).exists():
                raise damaged from None
            raise StudyError(f"{folder} holds no study. Check the path, or create a study there.") from None
        except OSError as error:
            raise StudyError(f"{path} cannot be read: {error.strerror}. Check who may open it.") from error
        except ValidationError as error:
            raise damaged from error
        if keyring.checksum != keyring._digest():
            raise damaged
        return keyring

    def save(self, folder: Path) -> None:
        """Twice, because without this file not even the recovery key opens the study."""
        self.checksum = self._digest()
        for name in (SPARE_FILE, KEYS_FILE):
            write_whole(
                folder / name, self.model_dump_json(indent=1, exclude_none=True).encode(), replace=True
            )

    def unlock(self, user: str, passphrase: str) -> bytes | None:
        slot = self.accounts.get(account_name(user))
        return slot.unwrap(passphrase) if slot else None

    def recover(self, recovery_key: str, folder: Path) -> bytes:
        if (key := self.recovery.unwrap(recovery_secret(recovery_key))) is None:
            raise StudyError(
                f"That is not the recovery key of {folder}. Check it letter by letter. A backup needs the "
                "key that was in force when it was made."
            )
        return key

    def change_key(self, old: bytes, new: bytes, users: Iterable[str], recovery: str) -> None:
        """Only these users keep their access."""
        self.accounts = {user: self.accounts[user] for user in users if user in self.accounts}
        for user, slot in self.accounts.items():
            if slot.public is None:
                raise StudyError(
                    f"{user} has not signed in since the study was upgraded. Set a new passphrase for them "
                    "first."
                )
            slot.seal(new)
        self.recovery, self.former_key = Slot.wrap(new, recovery), aes_key_wrap(new, old)

    def former(self, key: bytes) -> bytes | None:
        """The key before this one, while a change to this one is under way."""
        try:
            return aes_key_unwrap(key, self.former_key) if self.former_key else None
        except InvalidUnwrap:
            return None

    def _digest(self) -> str:
        return hashlib.sha256(
            self.model_dump_json(exclude={"checksum"}, exclude_none=True).encode()
        ).hexdigest()


@contextmanager
def changing(folder: Path) -> Iterator[Keyring]:
    """One program at a time, so that neither undoes the other's change."""
    with FileLock(folder / "keys.lock", mode=0o600):
        yield (keyring := Keyring.load(folder))
        keyring.save(folder)


def account_name(user: str) -> str:
    return unicodedata.normalize("NFKC", user).strip().casefold()


def checked_name(user: str) -> str:
    if not (0 < len(name := account_name(user)) <= 64 and name.isprintable()):
        raise InputError("An account needs a user name of 1 to 64 printable characters.")
    return name


def check_passphrase(passphrase: str) -> None:
    if len(passphrase) < LEAST_PASSPHRASE_LENGTH:
        raise InputError(f"The passphrase is too short. Use at least {LEAST_PASSPHRASE_LENGTH} characters.")


def account_slot(key: bytes, passphrase: str) -> Slot:
    check_passphrase(passphrase)
    private = X25519PrivateKey.generate()
    slot = Slot.wrap(private.private_bytes_raw(), passphrase)
    slot.public = private.public_key().public_bytes_raw()
    return slot.seal(key)


def new_recovery_key() -> str:
    letters = base64.b32encode(secrets.token_bytes(20)).decode()
    return "-".join(letters[at : at + 4] for at in range(0, len(letters), 4))


def recovery_secret(typed: str) -> str:
    """The recovery key without its dashes, however it was copied from paper."""
    return "".join(filter(str.isalnum, typed.upper())).translate(str.maketrans("018", "OIB"))


def is_in_force(folder: Path, recovery_key: str) -> bool:
    return Keyring.load(folder).recovery.unwrap(recovery_secret(recovery_key)) is not None


def check_typed_back(recovery_key: str, typed: str) -> None:
    if recovery_secret(typed) != recovery_secret(recovery_key):
        raise InputError("That is not the key shown. Check what you wrote down, letter by letter.")
