"""The `trailpen` command."""

import sys


def main() -> None:
    # The reader and worker processes import this module too, and need none of the rest.
    from trailpen.app.cli.commands import app
    from trailpen.app.errors import USER_ERRORS

    try:
        app()
    except USER_ERRORS as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
