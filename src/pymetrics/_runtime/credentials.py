"""Keeping the secret parts of URLs out of messages and saved states."""

from __future__ import annotations

import re

_WITHOUT_PORTS = ("s3", "s3a", "gs", "gcs", "az", "abfs", "abfss")
_SECRET_SETTING = re.compile(r"(?is)\?[^/]*?(key|secret|token|sig|pass|cred|auth)[\w.-]*=.*")
_NEXT_LINK = re.compile(r"::(?=[\w+.-]+://)")


def url_without_credentials(url: str) -> str:
    """Without its user, password and query, in each link of a chain like `zip://a::s3://b`."""
    return "::".join(map(_link_without_credentials, _NEXT_LINK.split(url)))


def _link_without_credentials(url: str) -> str:
    scheme, mark, rest = url.partition("://")
    protocol = re.split(r"\W", scheme)[-1].lower()
    is_web = protocol in ("http", "https")
    # A password may hold any character. A lone name is a token on the web, but Azure's container.
    port = "" if protocol in _WITHOUT_PORTS else r"(?!\d+[/?])"
    or_token = "|[^/?]*@" if is_web else ""
    rest = re.sub(rf"(?s)^(?:[^/:]*:{port}.*@{or_token})", "", rest)
    # Elsewhere than on the web, `?` may be a glob's.
    return scheme + mark + (rest.partition("?")[0] if is_web else _SECRET_SETTING.sub("", rest))


def without_credentials(text: str) -> str:
    """Any text, whose URLs end at a space."""

    def cleaned(url: re.Match[str]) -> str:
        return url_without_credentials(url[1]) + url[2]

    return re.sub(r"""(\w+://\S*?)(['":,.)]*(?:\s|$))""", cleaned, text)
