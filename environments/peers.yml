# Other libraries, to check coverset against. `make test-peers` and `make bench-peers` install
# them in .conda-peers/.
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
  - matplotlib-base
  - pytest
  - pip
  - pip:
      - mapie>=1.6
      - crepes>=0.9
      - online-cp>=0.4
