"""The study's random key, wrapped once for each account and once for recovery."""

import base64
import hashlib
import secrets
import unicodedata
from pathlib import Path
from typing import Self

from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.keywrap import InvalidUnwrap, aes_key_unwrap, aes_key_wrap
from pydantic import BaseModel, ConfigDict, ValidationError

from trailpen.app.errors import InputError, StudyError
from trailpen.app.files.disk import write_whole

FORMAT = 1
KEYS_FILE, SPARE_FILE = "keys.json", "keys-spare.json"
LEAST_PASSPHRASE_LENGTH = 8


class _Stored(BaseModel):
    model_config = ConfigDict(ser_json_bytes="hex", val_json_bytes="hex")


class Slot(_Stored):
    """The key under one secret. The costs are the second choice of RFC 9106."""

    salt: bytes
    wrapped: bytes = b""
    iterations: int = 3
    lanes: int = 4
    memory_kib: int = 65536

    @classmethod
    def wrap(cls, key: bytes, secret: str) -> Self:
        slot = cls(salt=secrets.token_bytes(16))
        slot.wrapped = aes_key_wrap(slot._derive(secret), key)
        return slot

    def unwrap(self, secret: str) -> bytes | None:
        try:
            return aes_key_unwrap(self._derive(secret), self.wrapped)
        except InvalidUnwrap:
            return None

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
        except (FileNotFoundError, NotADirectoryError):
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
            write_whole(folder / name, self.model_dump_json(indent=1).encode(), replace=True)

    def unlock(self, user: str, passphrase: str) -> bytes | None:
        slot = self.accounts.get(account_name(user))
        return slot.unwrap(passphrase) if slot else None

    def _digest(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude={"checksum"}).encode()).hexdigest()


def account_name(user: str) -> str:
    return unicodedata.normalize("NFKC", user).strip().casefold()


def account_slot(key: bytes, passphrase: str) -> Slot:
    if len(passphrase) < LEAST_PASSPHRASE_LENGTH:
        raise InputError(f"The passphrase is too short. Use at least {LEAST_PASSPHRASE_LENGTH} characters.")
    return Slot.wrap(key, passphrase)


def new_recovery_key() -> str:
    letters = base64.b32encode(secrets.token_bytes(20)).decode()
    return "-".join(letters[at : at + 4] for at in range(0, len(letters), 4))


def recovery_secret(typed: str) -> str:
    """The recovery key without its dashes, however it was copied from paper."""
    return "".join(filter(str.isalnum, typed.upper())).translate(str.maketrans("018", "OIB"))


def reset_passphrase(folder: Path, recovery_key: str, user: str, passphrase: str) -> None:
    keyring = Keyring.load(folder)
    key = keyring.recovery.unwrap(recovery_secret(recovery_key))
    if key is None:
        raise StudyError(f"That is not the recovery key of {folder}. Check it letter by letter.")
    if account_name(user) not in keyring.accounts:
        raise StudyError(f"{folder} has no user {user!r}. Choose one of: {', '.join(keyring.accounts)}.")
    keyring.accounts[account_name(user)] = account_slot(key, passphrase)
    keyring.save(folder)
