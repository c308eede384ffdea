site_name: dagsdr
theme: readthedocs
nav:
  - index.md
  - tutorial.md
  - Using it:
      - data.md
      - search.md
      - hidden.md
      - experiments.md
      - dependent-rows.md
      - answers.md
      - long-runs.md
  - Interfaces:
      - command.md
      - r.md
      - hosts.md
      - comparing.md
      - reference.md
  - Judging it:
      - method.md
      - method-null.md
      - accuracy.md
      - speed.md
  - Studies:
      - studies/search.md
      - studies/hidden.md
      - studies/checking.md
      - studies/level-power.md
      - studies/discrete.md
      - studies/groups.md
      - studies/pc-graphs.md
      - studies/paper.md
      - studies/speed-search.md
      - studies/speed-tests.md
      - studies/speed-designs.md
      - studies/speed-interfaces.md
      - studies/speed-data.md
  - development.md
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options:
              warn_missing_types: false
              warn_unknown_params: false
            docstring_section_style: list
            show_root_heading: true
            show_root_full_path: true
            show_source: false
            show_bases: false
            heading_level: 3
