# Everything needed to build, run and test coverset. `make` installs it in .conda/.
channels:
  - conda-forge
dependencies:
  - cxx-compiler
  - sysroot_linux-64 2.28.*  # Later ones mark every program as needing x86-64-v2.
  - cmake >=3.25
  - ninja
  - pkg-config
  # coverset::core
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
  - zlib
  # the command line
  - cli11 >=2.6
  - re2
  - libtiff >=4.5
  - libjpeg-turbo
  - libpng
  - libexif
  - openssl
  # the optional parts
  - libarrow
  - libparquet
  - pugixml
  - highfive >=3
  - dcmtk >=3.6.9
  - onnxruntime-cpp >=1.24 *cpu*
  - libvips >=8.16
  - onednn >=3.11 threadpool_*
  - glib
  - expat
  - cpp-httplib 0.43.*
  # Python
  - python >=3.11
  - nanobind >=2.4
  - huggingface_hub >=1
  - numpy
  - pandas
  - scikit-learn >=1.6
  - pyarrow
  - dask-core
  - distributed
  # tests and benchmarks
  - gtest
  - gmock
  - h5py
  - imagecodecs
  - jsonschema
  - odfpy
  - onnx
  - openpyxl
  - pillow
  - pydicom >=3
  - pylibjpeg
  - pylibjpeg-libjpeg
  - pylibjpeg-openjpeg
  - pytest
  - pytest-xdist
  - python-xxhash
  - tifffile
