import json
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2
from program import grpcurl, serving, session

PROTOS = Path(__file__).resolve().parents[2] / "proto"


@pytest.fixture(scope="module")
def server(shop):
    with serving(shop / "store") as running:
        yield running


def test_http_gives_what_grpc_does_with_empty_lists_kept(server):
    request = {"session": session("Äpfel", "<b>"), "k": 5}
    reply = server.call("recommend", **request)
    other = json.loads(grpcurl(server.listen, "spare.v1.Recommender/Recommend", request).stdout)
    assert [i["item_id"] for i in reply["items"]] == [i["item_id"] for i in other["items"]]
    assert reply["unknown_item_ids"] == []
    assert server.metric('spare_requests_total{code="OK",method="Recommend"}') == 2
    results = server.call("batch-recommend", requests=[request, {"k": -1}])["results"]
    assert (len(results[0]["response"]["items"]), results[1]["error"]["code"]) == (5, 3)
    assert server.call("get-model")["attributes"] == ["Name", "tags"]
    assert server.request("/healthz")[0] == server.request("/readyz")[0] == 200


def test_a_large_body_is_json_whatever_type_it_claims(server):
    body = json.dumps({"item_ids": [f"item {i}" for i in range(10000)]})
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert len(json.loads(server.request("/v1/rank", body, form)[1])["items"]) == 10000


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/v1/recommend", '{"sesion": {}}', 400, "sesion"),
        ("/v1/recommend", '{"filter": {"exclude": []}}', 400, "exclude"),
        ("/v1/recommend", '{"filter": []}', 400, "filter must be an object, in { }, not a list"),
        (
            "/v1/recommend",
            '{"session": {"events": [{"itemId": "7"}, {"item_id": 7}]}}',
            400,
            "session.events[1].item_id must be a string, in quotes, not the number 7",
        ),
        ("/v1/recommend", '{"session": {"events": ["7"]}}', 400, "events[0] must be an object"),
        ("/v1/recommend", '{"session": null, "k": "many"}', 400, "k must be a whole number"),
        ("/v1/recommend", '{"k": "5", "explain": 1}', 400, "explain must be true or false"),
        ("/v1/rank", '{"item_ids": ["a", 7]}', 400, "item_ids[1] must be a string"),
        ("/v1/batch-recommend", "[{}]", 400, "the request must be an object"),
        ("/v1/recommend", '{"k": 1001}', 400, "k is 1001"),
        ("/v1/recommend", '{"k": ', 400, "JSON"),
        ("/v1/recommend", b'{"routing_key": "\xff"}', 400, "UTF-8"),
        ("/v1/recommend", '{"boosts": [{"factor": "NaN"}]}', 400, "boosts[0].factor"),
        ("/v1/recommend", '{"model_version": "x"}', 404, "model_version"),
        ("/v1/recommend", None, 404, "POST"),
        ("/v1/update-items", "{}", 403, "--admin-token-file"),
    ],
)
def test_an_error_has_its_status_and_names_its_cause(server, path, body, status, message):
    got, text = server.request(path, body)
    assert got == status and message in json.loads(text)["message"]


def test_an_update_of_the_wrong_kind_names_the_attribute(store, admin):
    with serving(store, *admin) as server:
        for attributes, cause in [({"price": 9.5}, "['price'] must be a string"), ([], " must be")]:
            items = [{"item_id": "7", "attributes": attributes}]
            message = server.call("update-items", 400, items=items)["message"]
            assert message.startswith("items[0].attributes" + cause)


def test_the_openapi_description_holds_to_the_protos(server, tmp_path):
    compiler = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}", f"-o{tmp_path}/set"]
    subprocess.run([*compiler, *(PROTOS / "spare/v1").iterdir()], check=True)
    files = descriptor_pb2.FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file
    described = json.loads(server.request("/openapi.json")[1])

    def name_in(part):
        return ".spare.v1." + part["content"]["application/json"]["schema"]["$ref"].split("/")[-1]

    operations = [path["post"] for path in described["paths"].values()]
    assert {
        (
            o["operationId"],
            name_in(o["requestBody"]),
            name_in(o["responses"]["200"]),
            "security" in o,
        )
        for o in operations
    } == {
        (method.name, method.input_type, method.output_type, service.name != "Recommender")
        for file in files
        for service in file.service
        for method in service.method
    }
    assert all(server.request(path, "{}")[0] in (200, 403) for path in described["paths"])

    assert all(operation["description"] for operation in operations)
    k = described["components"]["schemas"]["RecommendRequest"]["properties"]["k"]
    assert (
        f"// {k['description']}\n  int32 k" in (PROTOS / "spare/v1/recommender.proto").read_text()
    )

    kinds = {
        1: "number",
        2: "number",
        5: "integer",
        8: "boolean",
        9: "string",
        13: "integer",
        14: "string",
    }
    for message in (message for file in files if file.service for message in file.message_type):
        properties = described["components"]["schemas"][message.name]["properties"]
        assert set(properties) == {field.name for field in message.field}
        for field in message.field:
            schema = properties[field.name]
            assert schema["description"].endswith("."), (message.name, field.name)
            if field.type_name.endswith("Entry"):
                assert "additionalProperties" in schema
                continue
            if field.label == field.LABEL_REPEATED:
                schema = schema["items"]
            if field.type in kinds:
                assert schema["type"] == kinds[field.type]
            elif "Timestamp" not in field.type_name:
                assert schema["$ref"].split("/")[-1] == field.type_name.split(".")[-1]
