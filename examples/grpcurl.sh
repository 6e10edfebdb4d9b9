#!/usr/bin/env bash
# The same over gRPC, which grpcurl learns from the server's reflection.
#
# Usage: grpcurl.sh ADDRESS TOKEN_FILE
set -euo pipefail

grpcurl -plaintext -d '{"session": {"events": [{"item_id": "P1003"}]}, "k": 4, "explain": true}' \
  "$1" spare.v1.Recommender/Recommend

# grpcurl expands the variable itself, so that the token is not in the list of processes.
# shellcheck disable=SC2016
TOKEN=$(cat "$2") grpcurl -plaintext -expand-headers -H 'authorization: Bearer ${TOKEN}' \
  -d '{"item_id": "P1002"}' "$1" spare.v1.Catalog/GetItem
