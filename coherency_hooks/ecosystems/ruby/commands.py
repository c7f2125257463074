"""The commands of Bundler and of the gems that it installs."""

from coherency_hooks.ecosystems.project import TOOLING, Project

_TOOLS = {
    "rspec": {"test": "rspec", "test one": "rspec <file>:<line>"},
    "standard": {"lint": "standardrb", "format": "standardrb --fix"},
    "rubocop": {"lint": "rubocop", "format": "rubocop -a"},
}
_MINITEST = {"test": "rake test", "test one": "ruby -Ilib -Itest <file> -n <test>"}


class Commands(Project):
    def prepare(self) -> None:
        if gemfile := self.file("gemfile gems.rb"):
            self.prefix = "bundle exec "
            self.offer("install", "bundle install", gemfile)
        if self.file(".rubocop.yml") and not self.file(".standard.yml"):  # it may take Standard's rules
            self.offer_tools({"rubocop": _TOOLS["rubocop"]})
        if self.file("rakefile") and not self.file(".rspec bin/rails"):  # RSpec may only supply its mocks
            self.offer_tools({"minitest": _MINITEST, "test-unit": _MINITEST})
        self.offer_tools(_TOOLS)
        if rails := self.file("bin/rails"):
            self.offer("test", "bin/rails test", rails)
            self.offer("test one", "bin/rails test <file>:<line>", rails)
        elif self.file("rakefile"):
            self.offer_tools({"minitest": _MINITEST, "test-unit": _MINITEST})
        if "test" not in self.usual and not self.file("*.gemspec config.ru"):
            self.weight = TOOLING  # such as a Gemfile for fastlane, CocoaPods or a website

    def launch(self, line: str) -> str:
        return line if "/" in line.partition(" ")[0] else self.prefix + line
