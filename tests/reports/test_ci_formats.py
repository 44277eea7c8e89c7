"""Reads each CI format back with an independent parser, and compares it with the JSON report."""

import json
import pathlib
import re
import tempfile
import unittest
import xml.etree.ElementTree as ElementTree

import jsonschema

from samples import CORPUS, MARKUP, report, write_races

SARIF_SCHEMA = CORPUS / "sarif/sarif-schema-2.1.0.json"


class CiFormats(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            odd = write_races(pathlib.Path(folder) / "a <b> & \"c\", 100%.json", 1, MARKUP)
            cls.text = {
                name: report(name, "examples", odd, "missing.json")
                for name in ("json", "sarif", "github", "junit", "gitlab")
            }
        cls.designs = json.loads(cls.text["json"])["designs"]
        cls.rules = [
            rule for design in cls.designs
            for rule in [finding["rule"] for finding in design["findings"]]
            + ["undecided"] * len(design["undecided"])
        ]

    def test_the_inputs_cover_every_verdict(self):
        verdicts = {design["verdict"] for design in self.designs}
        self.assertEqual(verdicts, {"clean", "undecided", "faulty", "unreadable"})
        self.assertEqual(self.designs[-2]["verdict"], "faulty")

    @unittest.skipUnless(SARIF_SCHEMA.exists(), f"no SARIF schema at {SARIF_SCHEMA}")
    def test_sarif_follows_the_official_schema(self):
        validator = jsonschema.Draft4Validator(json.loads(SARIF_SCHEMA.read_text()))
        validator.validate(json.loads(self.text["sarif"]))

    def test_sarif_has_what_github_requires(self):
        run = json.loads(self.text["sarif"])["runs"][0]
        rules = run["tool"]["driver"]["rules"]
        self.assertEqual([rules[each["ruleIndex"]]["id"] for each in run["results"]], self.rules)
        for rule in rules:
            for part in ("shortDescription", "fullDescription"):
                self.assertIn(len(rule[part]["text"]), range(1, 1025), rule["id"])
        for result in run["results"]:
            place = result["locations"][0]["physicalLocation"]
            self.assertRegex(place["artifactLocation"]["uri"], r"^(file://)?[\w/.~%-]+$")
            self.assertEqual(len(place["region"]), 4)
            self.assertNotRegex(re.sub(r"\{\{|\}\}", "", result["message"]["text"]), "[{}]")
        steps = sum(
            len(flow["locations"]) for result in run["results"]
            for code_flow in result.get("codeFlows", []) for flow in code_flow["threadFlows"])
        self.assertEqual(steps, sum(
            len(finding["witness"]) for design in self.designs for finding in design["findings"]))

    def test_github_has_one_command_for_each_entry(self):
        *commands, summary = self.text["github"].rstrip("\n").split("\n")
        form = r"::(?:error|warning|notice) file=[^,:]+(?:,\w+=\d+)*,title=([\w-]+)::.+"
        self.assertEqual([re.fullmatch(form, line)[1] for line in commands], self.rules)
        self.assertRegex(summary, f"^causalcheck: {len(self.designs)} designs: ")

    def test_junit_counts_its_cases_and_passes_only_clean_designs(self):
        suites = ElementTree.fromstring(self.text["junit"])
        counted = {"tests": "testcase", "failures": "failure", "errors": "error",
                   "skipped": "skipped"}
        for element in [suites, *suites]:
            for attribute, tag in counted.items():
                self.assertEqual(int(element.get(attribute)), len(list(element.iter(tag))))
        cases = list(suites.iter("testcase"))
        self.assertEqual(len({(case.get("file"), case.get("name")) for case in cases}), len(cases))
        self.assertEqual(int(suites.get("failures")) + int(suites.get("errors")), len(self.rules))
        self.assertEqual(
            [case.get("file") for case in cases if len(case) == 0],
            [each["file"] for each in self.designs
             if each["verdict"] == "clean" and not each["findings"]])

    def test_gitlab_entries_do_not_merge(self):
        entries = json.loads(self.text["gitlab"])
        self.assertEqual([entry["check_name"] for entry in entries], self.rules)
        self.assertEqual(len({entry["fingerprint"] for entry in entries}), len(entries))


if __name__ == "__main__":
    unittest.main()
