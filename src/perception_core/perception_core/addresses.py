"""Camera addresses, and keeping their passwords out of sight. The launch files import this: standard library only."""

import os
import re
from urllib.parse import quote, unquote

PASSWORD_VARIABLE = "KEELWATCH_SOURCE_PASSWORD"
_LOGIN = re.compile(r"(?<=://)([^:/\s]*):(.*)@")  # to the last @, since people don't escape the one in a password
_NO_LOGIN = re.compile(r"\w+://(\[.*\]|[^:/@]*)(:\d+)?/")  # a host and a path: any @ belongs to the path
_USER = re.compile(r"(?<=://)([^:/@\s]+)@")
_FIELD = re.compile(r"((?:pass(?:word|wd)?|pwd|pas|token|key|auth|secret)=)[^&\s]*", re.IGNORECASE)


def redact(text: str) -> str:
    """`text` without the password of any address in it, whether before the host or in the path or query."""
    return _LOGIN.sub(r"\1:***@", _FIELD.sub(r"\1***", text)) if "://" in text else text


def with_password(address: str) -> str:
    """The address to connect to. One with a user and no password takes the password from the environment."""
    if _LOGIN.search(address) and not _NO_LOGIN.match(address):
        return _LOGIN.sub(lambda login: f"{login[1]}:{quote(unquote(login[2]), safe='')}@", address, count=1)
    if password := os.environ.get(PASSWORD_VARIABLE):
        return _USER.sub(lambda user: f"{user[1]}:{quote(password, safe='')}@", address, count=1)
    return address
