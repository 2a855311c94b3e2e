"""A UFO model: the Standard Model in unitary gauge, and the operators O_T0 to O_T9.

The coefficients FT0 ... FT9 are in GeV^-4 and have the coupling order NP. Their vertices have up to
six bosons. Quarks do not mix, and only the tau, b and t have masses.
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
