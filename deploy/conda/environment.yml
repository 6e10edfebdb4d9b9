# What builds the conda package. `./run package` creates this environment.
name: spare-packaging
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build
  - patchelf
