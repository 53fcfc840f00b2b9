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
  - index.md
  - Tutorial: tutorial.md
  - terms.md
  - How to:
      - how-to/benchmark.md
      - how-to/ablation.md
      - how-to/missing-labels.md
      - how-to/matlab.md
      - how-to/cluster.md
      - predict.md
  - Experiments:
      - data.md
      - algorithms.md
      - steps.md
      - own-algorithm.md
      - running.md
      - Conditions: conditions.md
      - cluster.md
  - Results:
      - results.md
      - measures.md
      - statistics.md
      - reports.md
      - paper.md
      - result-tables.md
      - benchmark.md
      - Leaderboard: leaderboard.md
      - reproductions.md
  - Methods:
      - methods/auto.md
      - methods/wrappers.md
      - methods/standard.md
      - methods/recent.md
      - methods/lsffsl.md
      - methods/ml-gal.md
      - methods/omkmc.md
  - Python:
      - python.md
      - reference.md
  - The project:
      - platforms.md
      - performance.md
      - development.md
