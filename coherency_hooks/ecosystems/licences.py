"""Names a licence by its SPDX id, from a manifest's declaration or from phrases of its text."""

import re

from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

UNKNOWN = "NOASSERTION"

# A licence may mention others further down, so the title that comes first decides.
_TITLES = {
    "AGPL-3.0": r"gnu affero general public license,? (?:version |v)3",
    "LGPL-3.0": r"gnu lesser general public license,? (?:version |v)3",
    "LGPL-2.1": r"gnu lesser general public license,? (?:version |v)2\.1",
    "LGPL-2.0": r"gnu library general public license,? version 2",
    "GPL-3.0": r"gnu general public license,? (?:version |v)3",
    "GPL-2.0": r"gnu general public license,? (?:version |v)2",
    "Apache-2.0": r"apache (?:software )?(?:license,? )?(?:version |v)?2",
    "MPL-2.0": r"mozilla public license,? (?:version |v\.? ?)?2\.0",
    "EPL-2.0": r"eclipse public license (?:- )?v(?:ersion|\.)? ?2\.0",
    "EPL-1.0": r"eclipse public license (?:- )?v(?:ersion|\.)? ?1\.0",
    "EUPL-1.2": r"european union public licen[cs]e v\. ?1\.2",
    "BSL-1.0": r"boost software license",
    "BUSL-1.1": r"business source license 1\.1",
    "Elastic-2.0": r"elastic license 2\.0",
    "SSPL-1.0": r"server side public license",
    "Artistic-2.0": r"artistic license 2\.0",
    "CC0-1.0": r"cc0 1\.0",
    "CC-BY-SA-4.0": r"attribution-sharealike 4\.0",
    "CC-BY-4.0": r"attribution 4\.0 international",
    "OFL-1.1": r"sil open font license,? version 1\.1",
    "Unlicense": r"free and unencumbered software",
    "Zlib": r"altered source versions must be plainly marked",
    "ISC": r"distribute this software for any purpose with or without fee is hereby granted, provided",
    "0BSD": r"distribute this software for any purpose with or without fee is hereby granted\.",
    "MIT-0": r"mit no attribution",
    "MIT": r"permission is hereby granted, free of charge, to any person obtaining a copy of this software"
    r"|^(?:the )?mit licen[cs]e",
    "BSD": r"redistribution and use in source and binary forms",
}


def from_expression(text: str) -> str:
    try:
        # Older Cargo manifests write MIT/Apache-2.0.
        return str(canonicalize_license_expression(text.replace("/", " OR "))) if len(text) < 200 else ""
    except InvalidLicenseExpression:
        return ""


def from_text(text: str) -> str:
    text = " ".join(re.sub(r"[#*>=_]", " ", text.lower()).split())
    matches = [(match.start(), name) for name, title in _TITLES.items() if (match := re.search(title, text))]
    name = min(matches)[1] if matches else UNKNOWN
    if "commons clause" in text:
        return UNKNOWN  # this clause restricts the licence that it is added to
    if name == "BSD":
        clauses = 4 if "all advertising materials" in text else 3 if "endorse or promote" in text else 2
        return f"BSD-{clauses}-Clause"
    return name
