# `make docs` copies the manual to docs_dir first. The site fetches nothing from the network.
site_name: tfx-inspect
docs_dir: build/manual
site_dir: build/site
use_directory_urls: false
exclude_docs: __pycache__/

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default }
    - { media: "(prefers-color-scheme: dark)", scheme: slate }

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: README.md
  - docs/install.md
  - Guides:
      - docs/guides/see-examples.md
      - docs/guides/corrupted-record.md
      - docs/guides/cannot-parse.md
      - docs/guides/images.md
      - docs/guides/tokenize.md
      - docs/guides/model-will-not-learn.md
      - docs/guides/transform.md
      - docs/guides/query.md
      - docs/guides/clean-and-gate.md
      - docs/guides/daily-spans.md
      - pipelines/README.md
  - See:
      - docs/input.md
      - docs/csv.md
      - docs/content.md
      - docs/report.md
      - docs/records.md
      - docs/queries.md
      - docs/text.md
  - Check and mend:
      - docs/findings.md
      - docs/damage.md
      - docs/cleaning.md
      - docs/command-line.md
  - Pipelines:
      - docs/component.md
      - docs/transform.md
      - docs/history.md
      - docs/runners.md
  - Reference:
      - docs/reference/commands.md
      - docs/reference/options.md
      - docs/reference/checks.md
      - docs/reference/library.md
  - The project:
      - docs/scorecard.md
      - docs/performance.md
      - docs/development.md
      - docs/architecture.md
      - CHANGELOG.md
