"""Opens the HTML report in headless Chromium, where the checks of in_browser.js run."""

import html
import json
import pathlib
import re
import shutil
import subprocess
import tempfile
import unittest

from samples import CAUSALCHECK, MARKUP, report, write_races

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
CHECKS = (pathlib.Path(__file__).parent / "in_browser.js").read_text()


def results_in_browser(page, folder):
    path = folder / "report.html"
    path.write_text(f"{page}<script>{CHECKS}</script>", encoding="utf-8")
    # Chromium's sandbox does not start for root, as in a container.
    command = [CHROMIUM, "--headless", "--no-sandbox", "--disable-background-networking",
               f"--user-data-dir={folder}/profile", "--window-size=1400,900", "--dump-dom",
               path.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    return json.loads(html.unescape(re.search(r"<output>(.*)</output>", dom.stdout)[1]))


class HtmlReport(unittest.TestCase):
    def test_the_page_refers_to_no_other_file(self):
        page = report("html", "examples/timeline")
        self.assertIn("default-src 'none'", page)
        self.assertNotRegex(page, r'\bsrc=|href="[^#]|url\(|@import')

    @unittest.skipUnless(CHROMIUM, "no Chromium on the PATH")
    def test_in_a_browser(self):
        # Beside the program, since a Chromium that is a snap cannot see /tmp.
        with tempfile.TemporaryDirectory(dir=pathlib.Path(CAUSALCHECK).resolve().parent) as name:
            folder = pathlib.Path(name)
            page = report("html", "examples", write_races(folder / "markup.json", 1, MARKUP),
                          write_races(folder / "thousand.json", 1000))
            results = results_in_browser(page, folder)
        self.assertTrue(results)
        for check, failure in results.items():
            with self.subTest(check):
                self.assertIsNone(failure)


if __name__ == "__main__":
    unittest.main()
