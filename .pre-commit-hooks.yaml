- id: tokenloupe
  name: tokenloupe check
  description: Checks documents against their token budgets, and for expensive text.
  entry: tokenloupe check
  language: python
  files: \.(md|mdc|mdx|txt|prompt|prompty|j2|jinja)$
  require_serial: true
- id: tokenloupe-prompts
  name: tokenloupe check --scope prompts
  description: Checks only the files that a model reads, including those that the settings match.
  entry: tokenloupe check --scope prompts
  language: python
  types: [text]
  require_serial: true
