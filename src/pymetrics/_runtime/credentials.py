"""Keeping the secret parts of URLs out of messages and saved states."""

from __future__ import annotations

import re

# A password may hold any character. A lone name is a token on the web, but a container on Azure.
_USER = re.compile(r"(?i)(?<=://)[^/@:\s]*:(?!\d+/)\S*@|(?:(?<=http://)|(?<=https://))[^/\s]*@")
# Elsewhere than on the web, `?` is a glob's unless a setting follows.
_QUERY = re.compile(r"""(?i)(https?://[^\s?]*)\?[^\s'"]+|(://\S*?)\?[\w.-]+=[^\s'"]*""")


def without_credentials(text: str) -> str:
    """Any text, whose URLs lose their user, password and query."""
    return _USER.sub("", _QUERY.sub(lambda url: url[1] or url[2], text))
