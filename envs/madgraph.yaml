# What MadGraph needs for leading-order runs and reweighting. MadGraph itself (conda-forge's
# mg5amcnlo) is added without its other dependencies: see offaxis/simulate/madgraph/programs.py.
channels:
  - conda-forge
dependencies:
  - python=3.11  # conda-forge builds this MadGraph for no newer one
  - six
  - numpy=1.26  # reweighting builds its library with f2py's distutils backend
  - setuptools<70
  - fortran-compiler
  - cxx-compiler
  - make
  - perl
  - bc
