import sys
from pathlib import Path

ROOT = Path(workflow.basedir)
sys.path.insert(0, str(ROOT / "workflow"))

from offaxis.errors import exit_on_input_error
from offaxis.pipeline.configuration import load_config
from offaxis.pipeline.study_checks import load_study
from offaxis.pipeline.tracking import track_changes

ANALYSIS_ENV = str(ROOT / "envs" / "analysis.yaml")

with exit_on_input_error():
    CONFIG = load_config(ROOT, config, workflow.overwrite_configfiles)
    STUDY = load_study(ROOT, CONFIG)
