# For `snakemake --sdm conda`: the dependencies of pyproject.toml, at their versions in pins.txt.
# They come through pip because conda-forge has no Snakemake.
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - annotated-types==0.9.0
      - awkward==2.16.0
      - contourpy==1.4.0
      - cycler==0.12.1
      - docutils==0.22.4
      - fsspec==2027.1.0
      - hepdata-lib==0.21.0
      - jax==0.12.2
      - jinja2==3.1.6
      - keras==3.16.0
      - markupsafe==3.0.4
      - matplotlib==3.11.2
      - numpy==2.6.0
      - pandas==3.1.2
      - pdg==2026.0
      - py-rattler==0.30.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pylatexenc==2.11
      - pyyaml==6.0.5
      - scikit-learn==1.10.0
      - scipy==1.18.1
      - snakemake==9.27.2
      - snakemake-executor-plugin-slurm==2.8.0
      - threadpoolctl==3.8.0
      - uproot==5.7.10
