site_name: kmeansx
site_description: "Exact, reproducible k-means: a faster drop-in for scikit-learn's"

nav:
  - index.md
  - tutorial.md
  - switching.md
  - patching.md
  - neighbors.md
  - fast.md
  - size-limits.md
  - refine.md
  - choosing-k.md
  - describing.md
  - plots.md
  - cosine.md
  - files.md
  - large-data.md
  - command.md
  - model-files.md
  - dask.md
  - performance.md
  - architecture.md
  - api.md
  - development.md

theme:
  name: material
  font: false
  features: [content.code.copy]

validation:
  links:
    anchors: warn
    absolute_links: warn
    unrecognized_links: warn

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            allow_inspection: false
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
