# The command, the C++ library and the Python module. `make conda-package` builds it.
package:
  name: coverset
  version: 0.6.0

source:
  path: ..

build:
  number: 0
  script:
    - cmake -S . -B _build -G Ninja ${CMAKE_ARGS} -DCMAKE_INSTALL_PREFIX="$PREFIX"
      -DCMAKE_INSTALL_LIBDIR=lib -DCOVERSET_PYTHON=ON -DPython_EXECUTABLE="$PYTHON"
    - cmake --build _build --parallel "$CPU_COUNT"
    - cmake --install _build --component runtime
    - cmake --install _build --component library
    - cmake --install _build --component command
    - cp -r python/coverset "$SP_DIR"
    - cmake --install _build --component python --prefix "$SP_DIR"
  python:
    entry_points:
      - coverset-download = coverset.download:main
      - coverset-export = coverset.export.__main__:main

requirements:
  build:
    - gxx_linux-64
    - sysroot_linux-64 2.28.*
    - cmake >=3.25
    - ninja
    - pkg-config
  host:
    - python 3.11.*
    - nanobind >=2.4,<3
    - eigen >=3.4
    - openblas >=0.3.30
    - libhwy >=1.2
    - tbb-devel
    - libzip >=1.10
    - libdeflate
    - libboost-headers
    - nlohmann_json
    - fmt >=11
    - libutf8proc
    - utfcpp
    - xxhash
    - re2
    - libarrow
    - libparquet
    - pugixml
    - highfive >=3
    - hdf5
    - dcmtk >=3.6.9
    - onnxruntime-cpp >=1.24 *cpu*
    - libvips >=8.16
    - libtiff >=4.5
    - libjpeg-turbo
    - libpng
    - libexif
    - onednn >=3.11 threadpool_*
    - openssl
    - glib
    - expat
    - zlib
    - cli11 >=2.6
    - cpp-httplib 0.43.*
  run:
    - python 3.11.*
    - huggingface_hub >=1
    - numpy
    - pandas
    - scikit-learn >=1.6
    - onednn * threadpool_*  # Its other builds lack the threads' interface.
    - openblas
    - tbb
    - ${{ pin_compatible('libhwy', upper_bound='x.x') }}
    - ${{ pin_compatible('dcmtk', upper_bound='x.x.x') }}
    - ${{ pin_compatible('onnxruntime-cpp', exact=True) }}

tests:
  - script:
      - coverset --version
  - python:
      imports:
        - coverset.classifier
      pip_check: false

about:
  summary: Prediction sets for images, by full conformal prediction
  license: Apache-2.0
  license_file: LICENSE
