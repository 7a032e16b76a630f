"""The HTML report. Python works out its blocks, and `templates` lay them out."""

# By this a page is known as ours, which may be replaced.
OPENING = (
    '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">\n'
    '<meta http-equiv="Content-Security-Policy" content="'
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-"
)
