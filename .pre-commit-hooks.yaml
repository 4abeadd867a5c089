- id: tokenloupe
  name: tokenloupe check
  description: Checks prompts against their token budgets, and for dear text.
  entry: tokenloupe check
  language: python
  files: \.(md|mdc|mdx|txt|prompt|prompty|j2|jinja)$
  require_serial: true
