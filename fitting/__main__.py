"""Refit the built-in models from listeners' ratings, and print their accuracy.

docs/model-card.md describes the data folder.
"""

import argparse
import importlib
import sys
from pathlib import Path

from moodgen.core.errors import MoodgenError

_KINDS = ("symbolic", "audio")


def main() -> None:
    parser = argparse.ArgumentParser("python -m fitting", description=__doc__)
    parser.add_argument("data", metavar="DATA_FOLDER", type=Path)
    parser.add_argument("--only", choices=_KINDS, help="refit one model")
    arguments = parser.parse_args()
    try:
        for kind in [arguments.only] if arguments.only else _KINDS:
            importlib.import_module(f"fitting.{kind}").refit(arguments.data)
    except MoodgenError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
