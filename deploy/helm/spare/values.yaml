# docs/deployment.md explains these. A secret is always the name of one that you have made.

image:
  repository: ""  # Required: where you pushed the image.
  tag: ""  # By default the chart's version, with -cuda for a pod that has a GPU.
  pullSecrets: []

store:
  url: ""  # Required: s3://BUCKET/PREFIX.
  region: ""
  endpoint: ""  # For storage other than Amazon's.
  credentialsSecret: ""  # With AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Or annotate the account.
  caSecret: ""  # With the key `ca.crt`, for an endpoint with a private authority.
  cacheSize: 10Gi  # Each pod's local copies of versions; allow for four.

serviceAccount:
  annotations: {}

server:
  replicas: 2  # Unless autoscaling is on.
  threads: 2
  gpu: false
  runtimeClassName: ""  # Such as nvidia, which a GPU needs on k3s.
  drainSeconds: 10
  tlsSecret: ""  # With tls.crt and tls.key.
  mutualTls: false  # Admits only clients from the authorities in that secret's ca.crt.
  args: []  # Further flags for `spare serve`.
  resources:
    requests: {cpu: "2", memory: 2Gi}
    limits: {memory: 2Gi}
  nodeSelector: {}
  tolerations: []

autoscaling:
  enabled: true
  minReplicas: 2
  maxReplicas: 10
  cpuPercent: 75

updates:
  tokenSecret: ""  # With the key `token`. Turns live updates on.

# The servers' credentials must be able to write to these, and only these.
logs:
  events: ""  # s3://BUCKET/PREFIX. Turns Events.Record on. Name it in train.logs too.
  eventsTokenSecret: ""  # With the key `token`.
  shown: ""  # s3://BUCKET/PREFIX for the impression log, which `spare report` needs.

# Where live updates are kept. Several replicas need the first.
state:
  url: ""  # redis://[USER@]HOST:PORT, or rediss:// for TLS.
  passwordSecret: ""  # With the key `password`.
  caSecret: ""  # With the key `ca.crt`.
  existingClaim: ""  # Or a volume, for a single replica.

train:
  enabled: true
  logs: []  # Required: s3:// objects or prefixes.
  items: ""  # An item file.
  credentialsSecret: ""  # Replaces the store's, which then needs only to get and list.
  schedule: "0 3 * * *"
  timeZone: Etc/UTC
  onInstall: true  # Trains at once, since no server is ready until there is a version.
  deadlineSeconds: 72000
  pushgateway: ""  # One that no other release pushes to.
  threads: 2
  gpu: false
  runtimeClassName: ""  # Such as nvidia, which a GPU needs on k3s.
  args: []  # Further flags for `spare train`.
  resources:
    requests: {cpu: "2", memory: 4Gi}
    limits: {memory: 4Gi}
  nodeSelector: {}
  tolerations: []

# Publishes stock between trainings, with the trainer's credentials and resources.
catalog:
  schedule: ""  # Such as "*/15 * * * *". It reads train.items.
  args: []  # Further flags for `spare items`.

networkPolicy:
  enabled: true
  clients:  # Who may call the API. By default, pods in the same namespace.
    - podSelector: {}
  scrapers:  # Who may read the metrics.
    - namespaceSelector: {}
  egress: []  # If there are any rules, the pods may reach nothing else. Include DNS.

monitoring:
  enabled: false  # A ServiceMonitor, the alert rules and the dashboard. Needs the Prometheus operator.
  labels: {}  # By which your Prometheus selects them.
