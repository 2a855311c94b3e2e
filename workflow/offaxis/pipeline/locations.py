"""Where the Snakefile and all that it reads are: in a checkout, or inside the installed package."""

from pathlib import Path

# The wheel keeps the checkout's layout under `offaxis/bundle/`.
_BUNDLE = Path(__file__).parents[1] / "bundle"
WORKFLOW_ROOT = _BUNDLE if _BUNDLE.is_dir() else Path(__file__).parents[3]
