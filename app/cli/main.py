"""The `trailpen` command."""

import sys


def main() -> None:
    # The reader and worker processes import this module too, and need none of the rest.
    from trailpen.app.cli.commands import app
    from trailpen.app.errors import USER_ERRORS
    from trailpen.app.files.drafts import remove_abandoned_drafts

    remove_abandoned_drafts()
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except USER_ERRORS as error:
        message = str(error)
    except OSError as error:
        message = (
            f"{error.filename or 'The output'}: {error.strerror}. Check the path, the disk and your access."
        )
    except UnicodeEncodeError as error:
        message = f"{error.object!a} holds bytes that are not text. Type it again."
    print(f"Error: {message}", file=sys.stderr)
    sys.exit(2)
