# Other libraries, to check coverset against. `make test-peers` installs them in .conda-peers/.
channels:
  - conda-forge
dependencies:
  - python >=3.11
  - pytorch-cpu >=2.6
  - torchvision * cpu*
  - transformers
  - pandas
  - scikit-learn
  - python-xxhash
  - pytest
  - pip
  - pip:
      - mapie>=1.6
