"""The user's files that the workflow turns into event tables, each once."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any


class Conversions:
    def __init__(self) -> None:
        self.settings: dict[str, dict[str, Any]] = {}

    def table(self, path: str, **options: Any) -> str:
        """Register a file, while the Snakefile is read, and return the path of its event table."""
        settings = {"path": path, **{key: value for key, value in options.items() if value}}
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
        name = f"{re.sub(r'[^A-Za-z0-9]+', '_', Path(path).name)[:60]}-{digest[:10]}"
        self.settings[name] = settings
        return f"results/events/{name}.parquet"
