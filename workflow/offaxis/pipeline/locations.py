"""Where the Snakefile and all that it reads are: in a checkout, or inside the installed package."""

from pathlib import Path

# The wheel keeps the checkout's layout, under `offaxis/bundle/`.
WORKFLOW_ROOT = Path(__file__).parents[3]
