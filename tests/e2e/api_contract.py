"""Checks the daemon's responses against src/api/openapi.yaml."""

import fnmatch
import functools
import json
import re
from pathlib import Path
from urllib.parse import urlsplit

import jsonschema_rs
import yaml

DOCUMENT = yaml.load((Path(__file__).resolve().parents[2] / "src/api/openapi.yaml").read_text(), yaml.CSafeLoader)
# A literal segment takes precedence over a parameter.
OPERATIONS = [
    (method.upper(), re.compile(re.sub("{.*?}", "[^/]+", template)), operation)
    for template, path_item in sorted(DOCUMENT["paths"].items(), key=lambda item: item[0].count("{"))
    for method, operation in path_item.items()
    if method != "parameters"
]


def find_operation(method, target):
    """Returns the Operation Object for a request target, or None."""
    path = urlsplit(target if target.startswith("/") else "/api/v1/" + target).path
    return next(
        (operation for name, pattern, operation in OPERATIONS if name == method and pattern.fullmatch(path)), None
    )


@functools.cache
def compile_schema(schema_text):
    return jsonschema_rs.Draft202012Validator({**json.loads(schema_text), "components": DOCUMENT["components"]})


def assert_matches_schema(value, schema):
    error = next(compile_schema(json.dumps(schema)).iter_errors(value), None)
    assert not error, f"openapi.yaml, {schema}, at {error.instance_path}: {error.message[:2000]}"


def check_response(method, target, response):
    """Asserts that the document allows the response's status, media type and body."""
    if method == "HEAD":
        return
    if response.status >= 400:
        # libmicrohttpd answers malformed HTTP by itself.
        if response.headers.get_content_type() == "application/problem+json":
            assert_matches_schema(response.json, {"$ref": "#/components/schemas/Problem"})
        return
    operation = find_operation(method, target)
    assert operation, f"openapi.yaml does not describe {method} {target}"
    expected = operation["responses"].get(str(response.status))
    assert expected, f"openapi.yaml has no status {response.status} for {method} {target}"
    if "$ref" in expected:
        expected = DOCUMENT["components"]["responses"][expected["$ref"].rsplit("/", 1)[1]]
    if "content" not in expected:
        assert not response.body
        return
    media_type = response.headers.get_content_type()
    matches = [content for pattern, content in expected["content"].items() if fnmatch.fnmatch(media_type, pattern)]
    assert matches, f"openapi.yaml has no media type {media_type} for {method} {target}"
    if "schema" in matches[0]:
        assert_matches_schema(response.json, matches[0]["schema"])
