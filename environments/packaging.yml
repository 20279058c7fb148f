# `make conda-package` installs it in .conda-packaging/.
channels:
  - conda-forge
dependencies:
  - rattler-build
