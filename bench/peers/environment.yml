# The programs that spare is measured against. `./run bench` creates this environment when needed.
name: spare-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11  # The newest that RecBole's dependencies allow.
  - pytorch=2.*=cpu_generic*
  - libopenblas=*=openmp*
  - numpy=1.26
  - pip
  - pip:
      - numpy<2
      - pandas<2.1
      - setuptools<80
      - recbole==1.2.1
      - nvidia-pytriton==0.7.0
      - faiss-cpu
      - grpcio-tools
      - uvloop
      - matplotlib
