# PyTorch for coverset-export. `make exporter` installs it in .conda-exporter/.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11
  - pytorch-cpu >=2.6
  - torchvision * cpu*
  - transformers >=5
  - onnx
  - onnxscript
  - onnxruntime * *cpu*
  - pillow
  - python-xxhash
  - protobuf
  - sentencepiece
  - pytest
