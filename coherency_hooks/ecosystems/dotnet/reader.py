""".NET: project files, shared MSBuild properties and global.json."""

from coherency_hooks.ecosystems.document import Document

_SCOPES = {"PackageReference": "", "PackageVersion": "managed", "GlobalPackageReference": "dev", "package": ""}


def project(file: Document) -> None:
    root = file.xml()
    if file.name.endswith("proj"):
        file.package(file.path.rpartition("/")[2].rpartition(".")[0])
    if sdk := root.get("Sdk"):
        file.uses(sdk, scope="")
    for element in root.iter():
        text = (element.text or "").strip()
        if element.tag in ("TargetFramework", "TargetFrameworks", "TargetFrameworkVersion"):
            for framework in text.split(";"):
                if "$" in framework:
                    file.computed("a target framework")
                else:
                    file.runtime(".NET", framework.strip())
        elif element.tag == "PackageLicenseExpression":
            file.licence(text)
        elif element.tag == "FrameworkReference":
            file.uses(element.get("Include", ""), scope="")
        elif element.tag in _SCOPES:
            given = {child.tag: child.text or "" for child in element} | element.attrib
            given = {key.lower(): value for key, value in given.items()}
            scope = "dev" if given.get("privateassets", "").lower() == "all" else _SCOPES[element.tag]
            version = given.get("versionoverride") or given.get("version", "")
            file.depends(given.get("include") or given.get("id", ""), version, scope)


def test_project(file: Document) -> None:
    for reference in file.xml().iter("PackageReference"):
        file.uses(reference.get("Include", ""))


def sdk(file: Document) -> None:
    file.runtime(".NET SDK", file.data()["sdk"]["version"].text())
