site_name: dagsdr
theme: readthedocs
nav:
  - index.md
  - tutorial.md
  - data.md
  - search.md
  - refinement.md
  - r.md
  - hosts.md
  - comparing.md
  - method.md
  - accuracy.md
  - paper-study.md
  - speed.md
  - reference.md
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
