"""Checks of a study's samples against the study and against each other, made before any fit."""
