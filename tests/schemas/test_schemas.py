"""Keeps each schema, its loader and the examples in agreement."""

import copy
import functools
import json
import os
import pathlib
import re
import subprocess
import tempfile
import unittest

import jsonschema

ROOT = pathlib.Path(__file__).resolve().parents[2]
CAUSALCHECK = os.environ.get("CAUSALCHECK", ROOT / "build/release/causalcheck")
FOLDERS = [ROOT / "examples", ROOT / "tests/cases"]
SCHEMAS = {
    path.name.split(".")[0]: json.loads(path.read_text())
    for path in sorted((ROOT / "schemas").glob("*.schema.json"))
}
VALIDATORS = {name: jsonschema.Draft7Validator(schema) for name, schema in SCHEMAS.items()}


def run(*arguments):
    return subprocess.run([CAUSALCHECK, *arguments], capture_output=True, text=True).stdout


def check(paths):
    return json.loads(run("check", "--format", "json", *paths))


def inputs(pattern):
    files = [path for folder in FOLDERS for path in sorted(folder.rglob(pattern))]
    return [path for path in files if ".aux." not in path.name and not path.name.startswith(".")]


def reading_errors(documents):
    """For each document, the findings with which the loader refuses it."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [f"{folder}/{index:06}.json" for index in range(len(documents))]
        for path, document in zip(paths, documents):
            pathlib.Path(path).write_text(json.dumps(document))
        refused = {
            design["file"]: design["findings"]
            for design in check(paths)["designs"]
            if design["verdict"] == "unreadable"
        }
    return [refused.get(path, []) for path in paths]


@functools.cache
def designs():
    """The JSON designs that load, and what `convert` makes of every other input."""
    paths = inputs("*.json") + inputs("*.mlir") + inputs("*.dot")
    readable = {each["file"] for each in check(paths)["designs"] if each["verdict"] != "unreadable"}
    found = []
    for path in (path for path in paths if str(path) in readable):
        text = path.read_text() if path.suffix == ".json" else run("convert", path)
        found.append((path.name, json.loads(text)))
    # Small files first, so that they are the ones to be mutated.
    return sorted(found, key=lambda entry: len(json.dumps(entry[1])))


def walk(value, path=()):
    yield path, value
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from walk(item, (*path, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            if not key.startswith(("x-", "$schema")):
                yield from walk(item, (*path, key))


def schema_keys(kind):
    return {
        key
        for path, value in walk(SCHEMAS[kind])
        if path[-1:] == ("properties",) and isinstance(value, dict)
        for key in value
    }


def edited(document, path, change):
    result = copy.deepcopy(document)
    change(functools.reduce(lambda value, step: value[step], path, result))
    return result


@functools.cache
def mutants():
    """(what, where, document): one change of each sort for each shape of object and value."""
    seen = set()
    found = []
    for name, document in designs():
        for path, value in walk(document):
            if not isinstance(value, dict):
                continue
            owner = next((step for step in reversed(path) if isinstance(step, str)), "")
            shape = (document["kind"], owner, str(value.get("op")))
            changes = {("unknown key", ""): lambda at: at.update(zzzzzzzzzzzz={"zzz": [[]]})}
            for key in (key for key in value if not key.startswith(("x-", "$schema"))):
                changes["wrong type", key] = lambda at, key=key: at.update({key: [[[[0.5]]]]})
                changes["missing key", key] = lambda at, key=key: at.pop(key)
            for (what, key), change in changes.items():
                if (shape, what, key) not in seen:
                    seen.add((shape, what, key))
                    mutant = edited(document, path, change)
                    found.append((what, f"{name} {path} {key}", document["kind"], mutant))
    errors = reading_errors([entry[-1] for entry in found])
    return [(*entry, error) for entry, error in zip(found, errors)]


class SchemaTest(unittest.TestCase):
    maxDiff = None

    def test_schemas_are_valid_and_are_what_the_program_prints(self):
        for name, schema in SCHEMAS.items():
            jsonschema.Draft7Validator.check_schema(schema)
            self.assertEqual(json.loads(run("schema", name)), schema)

    def test_every_design_that_loads_is_valid(self):
        self.assertTrue(designs())
        faults = [
            f"{name}: {error.message[:200]} at {list(error.absolute_path)}"
            for name, document in designs()
            for error in VALIDATORS[document["kind"]].iter_errors(document)
        ]
        self.assertEqual(faults, [])

    def test_every_key_of_a_schema_is_used_by_a_design_that_loads(self):
        for kind in {document["kind"] for _, document in designs()}:
            used = {
                path[-1]
                for _, document in designs()
                if document["kind"] == kind
                for path, _ in walk(document)
                if path
            }
            with self.subTest(kind):
                self.assertEqual(sorted(schema_keys(kind) - used - {"$schema"}), [])

    def test_schema_and_loader_refuse_the_same_changes(self):
        disagreements = []
        for what, where, kind, document, errors in mutants():
            valid = VALIDATORS[kind].is_valid(document)
            # A schema cannot know that a removed element was referred to elsewhere.
            only_loader_can_tell = what == "missing key" and valid
            if valid == bool(errors) and not only_loader_can_tell:
                refuser = "loader" if errors else "schema"
                disagreements.append(f"{what}: {where}: only the {refuser} refuses it")
        self.assertEqual(disagreements, [])

    def test_every_key_that_a_loader_allows_is_in_its_schema(self):
        allowed = {
            (kind, key)
            for _, _, kind, _, errors in mutants()
            for error in errors
            if error["rule"] == "input-unknown-key" and "allowed" in error["help"]
            for key in re.findall("`([^`]*)`", error["help"])
        }
        self.assertTrue(allowed)
        keys = {kind: schema_keys(kind) for kind in SCHEMAS}
        self.assertEqual(sorted(entry for entry in allowed if entry[1] not in keys[entry[0]]), [])

    def test_the_report_on_all_inputs_is_valid(self):
        patterns = ("*.json", "*.mlir", "*.ptx", "*.dot")
        paths = [path for pattern in patterns for path in inputs(pattern)]
        report = check(paths)
        self.assertGreaterEqual(len(report["designs"]), len(paths))
        VALIDATORS["report"].validate(report)


if __name__ == "__main__":
    unittest.main()
