"""Files that only this daemon can read: their keys are in its memory, and nowhere else."""

import os
from collections.abc import Callable
from pathlib import Path

keys: dict[Path, bytes] = {}


def new_key() -> bytes:
    return os.urandom(32)


def cipher(key: bytes) -> Callable[[bytes], bytes]:
    """Seals, or unseals, a file's pieces in order. A key must serve for one content only."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    return Cipher(algorithms.AES(key), modes.CTR(bytes(16))).encryptor().update
