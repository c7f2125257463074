- id: coherency
  name: coherency
  description: Install the Git hooks that sign receipts when a checkout, merge, commit or rebase moves a field.
  entry: coherency hook
  language: python
  language_version: python3.15 # or pre-commit would use the Python that it runs on
  # A plain `pre-commit install` sets up the first alone, which is all that is needed. The others keep
  # receipts coming in a clone where the runner was also installed for them.
  stages: [pre-commit, post-checkout, post-merge, post-commit, post-rewrite]
  always_run: true
  pass_filenames: false

- id: coherency-validate
  name: coherency validate
  description: Check the schemas and settings in .coherency.
  entry: coherency validate
  language: python
  language_version: python3.15
  stages: [pre-commit]
  always_run: true # deleting a schema can break the settings, and deleted files match no filter
  pass_filenames: false
