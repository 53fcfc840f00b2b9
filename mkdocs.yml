site_name: mlbench
site_dir: build/site
use_directory_urls: false  # so that the pages open from the disk too; the search needs `mkdocs serve`
exclude_docs: |
  /site_*.py
  __pycache__/
  !.github
hooks: [docs/site_links.py]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

markdown_extensions: [pymdownx.highlight, pymdownx.superfences, tables]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            docstring_section_style: list
            extensions: [docs/site_docstrings.py]
            heading_level: 3
            show_root_heading: true
            show_source: false
            separate_signature: true

not_in_nav: /project/

validation:
  anchors: warn

nav:
  - Start:
      - index.md
      - platforms.md
      - Tutorial: tutorial.md
      - terms.md
  - Guides:
      - data.md
      - text.md
      - unknown-labels.md
      - predict.md
      - running.md
      - own-algorithm.md
      - neural.md
      - Conditions: conditions.md
      - cluster.md
      - reports.md
      - compare.md
      - benchmark.md
      - reproductions.md
  - Methods:
      - algorithms.md
      - methods/auto.md
      - methods/wrappers.md
      - methods/standard.md
      - methods/recent.md
      - methods/lsffsl.md
      - methods/ml-gal.md
      - methods/omkmc.md
      - Steps: steps.md
  - Reference:
      - measures.md
      - statistics.md
      - Leaderboard: leaderboard.md
      - results.md
      - python.md
      - performance.md
      - development.md
