# PyTorch for coverset-export. `make exporter` installs it in .conda-exporter/.
channels:
  - conda-forge
dependencies:
  - python >=3.11
  - pytorch-cpu >=2.6
  - torchvision * cpu*
  - transformers >=5
  - timm
  - open-clip-torch >=3
  - onnx
  - onnxruntime >=1.24 *cpu*
  - pillow
  - python-xxhash
  - protobuf
  - sentencepiece
  - pytest
  - pytest-xdist
  - pip
  - pip:
      # conda-forge's build is too old for its PyTorch.
      - onnxscript>=0.6
