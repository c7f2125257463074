- id: coherency
  name: coherency
  description: Sign receipts for the fields that a checkout, merge, commit or rebase has moved.
  entry: coherency hook
  language: python
  stages: [post-checkout, post-merge, post-commit, post-rewrite]
  always_run: true # these stages have no files
  pass_filenames: false
  verbose: true # or the line about an invalidation is swallowed

- id: coherency-validate
  name: coherency validate
  description: Check the schemas and settings in .coherency.
  entry: coherency validate
  language: python
  stages: [pre-commit]
  always_run: true # deleting a schema can break the settings, and deleted files match no filter
  pass_filenames: false
