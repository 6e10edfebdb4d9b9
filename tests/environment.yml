# Programs that only the tests need. `./run test` creates this environment.
name: spare-test-tools
channels:
  - conda-forge
  - nodefaults
dependencies:
  - firefox
  - geckodriver
  - gtk3  # Firefox needs these two, even without a screen.
  - alsa-lib
  - fonts-conda-forge
  - seaweedfs
  - valkey-server
  - prometheus
  - etcd
  - kubernetes-server
  - kubernetes-client
  - kubernetes-helm
  - docker-compose
  - bubblewrap
