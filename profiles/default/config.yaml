# Code, settings and the user's files are tracked by content (offaxis.pipeline.tracking), so
# Snakemake's `code` trigger, which fires on a mere `touch`, is off.
rerun-triggers: [mtime, params, input, software-env]
rerun-incomplete: true
scheduler: greedy
