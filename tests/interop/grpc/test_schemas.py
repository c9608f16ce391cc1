"""The shipped JSON Schemas, in a validator that we did not write."""

import json
import tomllib

import pytest
from jsonschema import Draft202012Validator

FILES = {
    "rigcast": "rigcast.toml",
    "rig": "rigs/*.toml",
    "map": "configs/maps/*.toml",
    "stack": "configs/stacks/*.toml",
    "export": "configs/exports/*.toml",
    "clip": "configs/clips/*.toml",
}


@pytest.mark.parametrize("kind", FILES)
def test_the_samples_pass_and_mistakes_do_not(repository, kind):
    schema = json.loads((repository / f"schemas/{kind}.json").read_text())
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)
    documents = [tomllib.loads(file.read_text()) for file in repository.glob(FILES[kind])]
    assert documents
    for document in documents:
        validator.validate(document)
        assert not validator.is_valid({**document, "no_such_key": 1})
        assert not validator.is_valid({**document, "format": 2})
