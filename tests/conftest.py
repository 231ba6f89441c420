import os
from pathlib import Path

# One cache for every test process and run, and not the user's own.
os.environ["MOODGEN_CACHE"] = str(Path(__file__).parent.parent / ".pytest_cache" / "moodgen")
