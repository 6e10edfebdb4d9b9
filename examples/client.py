"""Recommends for a product page, with at most two items of a brand.

Usage: python client.py ADDRESS ITEM...
Needs: pip install grpcio grpcio-tools
"""

import sys
from pathlib import Path

import grpc

sys.path.append(str(Path(__file__).resolve().parent.parent / "proto"))
protos, services = grpc.protos_and_services("spare/v1/recommender.proto")

address, *viewed = sys.argv[1:]
with grpc.insecure_channel(address) as channel:
    request = protos.RecommendRequest(
        session={"events": [{"item_id": item} for item in viewed]},
        k=4,
        caps=[{"attribute": "brand", "max_per_value": 2}],
        return_attributes=["name"],
    )
    for item in services.RecommenderStub(channel).Recommend(request, timeout=5).items:
        print(item.item_id, item.attributes["name"])
