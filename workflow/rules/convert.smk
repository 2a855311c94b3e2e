from offaxis.pipeline.conversions import Conversions

CONVERSIONS = Conversions()
