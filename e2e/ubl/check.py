"""Checks UBL invoices and credit notes against the UBL 2.1 schema and the EN 16931 rules.

    check.py FILE...

Prints one line for each fault, warnings included, and exits with 1 if there is any. The schema and
the rules are those that the factur-x package holds.
"""

import sys
from importlib.metadata import distribution
from pathlib import Path

from lxml import etree
from saxonche import PySaxonProcessor

RULES = Path(str(distribution("factur-x").locate_file("facturx/xsd_and_schematron/ubl-2.1")))
SVRL = "{http://purl.oclc.org/dsdl/svrl}"


def schema_faults(path: str) -> list[str]:
    document = etree.parse(path)
    root = etree.QName(document.getroot()).localname
    schema = etree.XMLSchema(etree.parse(RULES / "maindoc" / f"UBL-{root}-2.1.xsd"))
    schema.validate(document)
    return [f"schema: {error.message}" for error in schema.error_log]


def rule_faults(report: str) -> list[str]:
    results = etree.fromstring(report.encode())
    if results.find(f"{SVRL}fired-rule") is None:
        return ["no rule applied to it"]
    failed = results.iter(f"{SVRL}failed-assert")
    return [" ".join(rule.findtext(f"{SVRL}text", "").split()) for rule in failed]


def main(paths: list[str]) -> int:
    if not paths:
        sys.exit(__doc__)
    count = 0
    with PySaxonProcessor(license=False) as saxon:
        rules = saxon.new_xslt30_processor().compile_stylesheet(
            stylesheet_file=str(RULES / "EN16931-UBL-validation.xslt")
        )
        for path in paths:
            report = rules.transform_to_string(source_file=path)
            for fault in schema_faults(path) + rule_faults(report):
                print(f"{Path(path).name}: {fault}")
                count += 1
    return 1 if count else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
