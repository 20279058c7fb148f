# The linters and the type checker. `make lint` installs them in .conda-lint/.
channels:
  - conda-forge
dependencies:
  - clang-tools 22.*
  - clang 22.*
  - ruff
  - mypy
  - numpy
