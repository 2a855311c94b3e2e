# snakemake --profile profiles/slurm; see docs/slurm.md.
# Memory and run time stand in each rule, and double with each retry.
executor: slurm
jobs: 100
local-cores: 1
retries: 2
keep-going: true
show-failed-logs: true
latency-wait: 30
# A method is trained and applied in one SLURM job.
groups: [limits_train=method, limits_fill=method]
# squeue answers on clusters with and without accounting; sacct only on the former.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 20
slurm-logdir: results/logs/slurm
# Yours to set, here or on the command line:
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition
