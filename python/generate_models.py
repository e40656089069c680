"""Generates spoor/models.py from the daemon's OpenAPI file. It is a build hook, and also runs as a script."""

import json
from pathlib import Path
from typing import Any

import yaml
from datamodel_code_generator import DataModelType, InputFileType, LiteralType, PythonVersion, generate
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

DIRECTORY = Path(__file__).parent
OPENAPI_PATH = DIRECTORY / "../src/api/openapi.yaml"


def generate_models() -> None:
    document = yaml.safe_load(OPENAPI_PATH.read_text(encoding="utf-8"))
    schemas = document["components"]["schemas"]
    # Client.start_session declares `judge` itself, because it also takes a function.
    options = {key: schema for key, schema in schemas["SessionRequest"]["properties"].items() if key != "judge"}
    schemas["SessionOptions"] = {"type": "object", "additionalProperties": False, "properties": options}
    generate(
        json.dumps(document),
        input_file_type=InputFileType.OpenAPI,
        output=DIRECTORY / "spoor/models.py",
        output_model_type=DataModelType.TypingTypedDict,
        enum_field_as_literal=LiteralType.All,
        use_field_description=True,
        use_schema_description=True,
        custom_file_header='"""The API\'s requests and responses. Generated from openapi.yaml; do not edit."""',
        target_python_version=PythonVersion.PY_315,
        use_closed_typed_dict=False,
        formatters=[],
    )


class ModelsHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # A source distribution has the models instead of the OpenAPI file.
        if not (DIRECTORY / "PKG-INFO").exists():
            generate_models()


if __name__ == "__main__":
    generate_models()
