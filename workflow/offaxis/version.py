"""The version of offaxis, in a checkout as in an installed package."""

VERSION = "0.1.0"
