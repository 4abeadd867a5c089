- id: tokenloupe-prompts
  name: tokenloupe check --scope prompts
  description: Checks the files that a model reads, and the limits that the settings give to any others.
  entry: tokenloupe check --scope prompts
  language: python
  types: [text]
  require_serial: true
