"""The stages of the limit study, from event tables to the rows of its result tables."""
