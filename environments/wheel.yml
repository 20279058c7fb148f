# What the wheel is built with and holds. `make wheel` installs it in .conda-wheel/.
channels:
  - conda-forge
dependencies:
  # A wheel uses the system's libstdc++, so everything here must do with GCC 12's.
  - gxx 12.*
  - libstdcxx-ng 12.*
  - sysroot_linux-64 2.28.*
  - cmake >=3.25
  - ninja
  - pkg-config
  - eigen >=3.4
  - openblas
  - libhwy
  - tbb-devel
  - libzip
  - nlohmann_json
  - fmt
  - libutf8proc
  - utfcpp
  - xxhash
  - zlib
  - libarrow >=15
  - libparquet
  - highfive >=3
  - cli11 >=2.6
  - libdeflate
  - python 3.11.*
  - pip
  - pip:
      - auditwheel
      - nanobind>=2.4,<3
      - patchelf
      - scikit-build-core>=0.10
