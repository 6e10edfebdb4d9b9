"""Calls over both transports, with any bytes as the request."""

import contextlib
import http.client
import json
import subprocess

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from program import TOKEN
from services import ROOT

compiled = subprocess.check_output(
    ["protoc", "--include_imports", "-o/dev/stdout", *map(str, ROOT.glob("proto/spare/v1/*"))]
    + [f"-I{ROOT}/proto"]
)
classes = message_factory.GetMessages(
    descriptor_pb2.FileDescriptorSet.FromString(compiled).file, descriptor_pool.DescriptorPool()
)
PATHS = {
    "Recommend": "recommend",
    "BatchRecommend": "batch-recommend",
    "Rank": "rank",
    "GetModel": "get-model",
    "UpdateItems": "update-items",
    "GetItem": "get-item",
    "ListItems": "list-items",
    "Record": "record",
}


class Grpc:
    """`send` returns the gRPC code, and the reply's bytes or the error's message."""

    def __init__(self, server):
        options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
        self.connection = grpc.insecure_channel(server.listen, options)

    def encode(self, method, request):
        return classes[f"spare.v1.{method}Request"](**request).SerializeToString()

    def decode(self, method, body):
        reply = classes[f"spare.v1.{method}Response"].FromString(body)
        return json_format.MessageToDict(reply, True, preserving_proto_field_name=True)

    def method(self, name):
        service = "Events" if name == "Record" else "Catalog" if "Item" in name else "Recommender"
        return self.connection.unary_unary(f"/spare.v1.{service}/{name}")

    def send(self, method, body, timeout=120, **options):
        token = [("authorization", f"Bearer {TOKEN}")]
        try:
            return 0, self.method(method)(body, metadata=token, timeout=timeout, **options)
        except grpc.RpcError as error:
            return error.code().value[0], error.details()

    def call(self, method, **request):
        return self.send(method, self.encode(method, request))


class Http(Grpc):
    def __init__(self, server):
        self.connection = http.client.HTTPConnection(server.http, timeout=120)

    def encode(self, method, request):
        return json.dumps(request, separators=(",", ":")).encode()

    def decode(self, method, body):
        return json.loads(body)

    def send(self, method, body):
        token = {"Authorization": f"Bearer {TOKEN}"}
        self.connection.request("POST", f"/v1/{PATHS[method]}", body, token)
        reply = self.connection.getresponse()
        if reply.status == 200:
            return 0, reply.read()
        error = json.load(reply)
        return error["code"], error["message"]


@contextlib.contextmanager
def connected(transport, server):
    client = transport(server)
    with contextlib.closing(client.connection):
        yield client
