# MadGraph and Delphes
