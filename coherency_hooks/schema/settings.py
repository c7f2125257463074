"""Checks `.coherency/config.toml`, and resolves its names against the fields."""

from coherency_hooks.base import formats
from coherency_hooks.base.errors import BadInput
from coherency_hooks.base.text import quoted
from coherency_hooks.schema.model import SETTINGS, Field, OriginSettings, Settings, seconds
lazy from coherency_hooks.schema import validation

REMOTE_SECONDS = 10


def load(data: bytes, fields: dict[str, Field], broken: set[str]) -> Settings:
    """Raises BadInput. Names under the `broken` schemas cannot be checked, and are left out."""
    written = formats.parse(SETTINGS, data)
    validation.check(SETTINGS, written, validation.published("settings"))

    def keys(path: str, *names: str) -> list[str]:
        found = []
        for name in names:
            matches = [key for key, field in fields.items() if name in (key, field.schema)]
            if not matches and name.partition(".")[0] not in broken:
                known = sorted({*fields, *(field.schema for field in fields.values())})
                remedy = validation.nearest(f"profile.{name}" if f"profile.{name}" in known else name, known)
                raise validation.problem(SETTINGS, path, f"{quoted(name)} is no schema or field; {remedy}")
            found += matches
        return found

    def duration(path: str, value: str | float) -> float:
        try:
            return seconds(value)
        except BadInput as error:
            raise validation.problem(SETTINGS, path, str(error)) from None

    tolerances: dict[str, str | float] = {}
    for name, value in written.get("tolerance", {}).items():
        # Without quotes, TOML reads profile.stack as a table and a key.
        tolerances |= {f"{name}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {name: value}
    tolerance: dict[str, float] = {}
    for name in sorted(tolerances, key=lambda name: "." in name):  # a field's own beats its schema's
        value = duration(f"$.tolerance.{name}", tolerances[name])
        tolerance |= dict.fromkeys(keys("$.tolerance", name), value)
    enforce, brief = (keys(f"$.{name}", *written.get(name, ())) for name in ("enforce", "brief"))
    if origin := written.get("origin"):
        timeout = duration("$.origin.timeout", origin.get("timeout", REMOTE_SECONDS))
        scope = keys("$.origin.scope", *origin.get("scope", ()))
        origin = OriginSettings(origin["remote"], origin["branch"], timeout, scope)
    return Settings(origin or None, tolerance, enforce, brief)
