"""A UFO model: electrons, muons, the photon and the Z, with the neutral vertices of O_T0 to O_T9.

It has no W, Higgs boson, neutrino or quark. At tree level that loses nothing in mu+ mu- -> photons
with at most one Z. The coefficients FT0 ... FT9 are in GeV^-4 and have the coupling order NP.
"""

import coupling_orders
import couplings
import function_library
import lorentz
import object_library  # noqa: F401 (MadGraph looks for it here)
import parameters
import particles
import vertices

gauge = [0]  # unitary
all_orders = coupling_orders.all_orders
all_couplings = couplings.all_couplings
all_functions = function_library.all_functions
all_lorentz = lorentz.all_lorentz
all_parameters = parameters.all_parameters
all_particles = particles.all_particles
all_vertices = vertices.all_vertices
