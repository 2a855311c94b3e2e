"""The bridge between Snakemake and the library: config, change tracking and the frame of a job."""
