#!/usr/bin/env bash
# A product page, a basket page, a search page and a stock feed over HTTP, on the demo's shop.
#
# Usage: curl.sh HTTP_ADDRESS TOKEN_FILE
set -euo pipefail
api=http://$1/v1

# A product page: alternatives, and at most two of a brand.
curl -sS --fail-with-body "$api/recommend" -d '{
  "strategy": "STRATEGY_SIMILAR",
  "session": {"events": [{"item_id": "P1003"}]},
  "k": 4,
  "caps": [{"attribute": "brand", "max_per_value": 2}],
  "return_attributes": ["name", "price"]
}'

# A basket page: cheap additions, not those in the basket, with the shop's own brand favoured.
curl -sS --fail-with-body "$api/recommend" -d '{
  "strategy": "STRATEGY_BOUGHT_TOGETHER",
  "session": {"events": [{"item_id": "P1003", "type": "EVENT_TYPE_ADD_TO_CART"},
                         {"item_id": "P1027", "type": "EVENT_TYPE_ADD_TO_CART"}]},
  "k": 4,
  "filter": {"exclude_item_ids": ["P1099"], "conditions": [{"attribute": "price", "max": 50}]},
  "boosts": [{"condition": {"attribute": "brand", "any_of": ["Fellmark"]}, "factor": 1.5}]
}'

# Search results, in this shopper's order.
curl -sS --fail-with-body "$api/rank" -d '{
  "session": {"events": [{"item_id": "P1003"}]},
  "item_ids": ["P1361", "P1027", "P1002"]
}'

# A stock feed. The header comes through a file, so that the token is not in the list of processes.
curl -sS --fail-with-body "$api/update-items" -H @<(echo "Authorization: Bearer $(cat "$2")") -d '{
  "items": [
    {"item_id": "P1002", "available": false},
    {"item_id": "P2001", "attributes": {"name": "Fellmark Summit Tent", "category": "Camping",
                                        "brand": "Fellmark", "price": "219.95"}}
  ]
}'
