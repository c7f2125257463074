"""The commands of the tools that Composer installs."""

from coherency_hooks.ecosystems.project import Project

_TOOLS = {
    "pest": {"test": "pest", "test one": "pest <file> --filter <test>"},
    "phpunit": {"test": "phpunit", "test one": "phpunit --filter <test> <file>"},
    "phpstan": {"lint": "phpstan analyse"},
    "psalm": {"lint": "psalm"},
    "pint": {"lint": "pint --test", "format": "pint"},
    "php-cs-fixer": {"format": "php-cs-fixer fix"},
    "php_codesniffer": {"lint": "phpcs", "format": "phpcbf"},
}
_SEPARATE = {"php-cs-fixer": "cs-fixer", "pint": "pint", "psalm": "psalm", "phpstan": "stan"}


class Commands(Project):
    def prepare(self) -> None:
        folder = self.files.data(self.place.manifest)["config"]["bin-dir"].text().strip("./")
        self.prefix = f"{folder}/" if folder.replace("/", "").isalnum() else "vendor/bin/"
        self.offer("install", "composer install")
        # Many projects configure these, and leave it to the contributor to install them.
        absent = {tool for tool, word in _SEPARATE.items() if word not in self.files.text(self.place.manifest)}
        self.offer_tools({tool: commands for tool, commands in _TOOLS.items() if tool not in absent})
        if source := self.place.uses.get("php-cs-fixer"):
            self.offer("format", "php-cs-fixer fix", source)

    def launch(self, line: str) -> str:
        program, space, rest = line.partition(" ")
        if program == "artisan" or program.endswith(".phar"):
            return f"php {line}"
        return line if "/" in program else f"{self.prefix}{program}{space}{rest}"
