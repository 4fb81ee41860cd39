site_name: fdkit
theme: readthedocs
exclude_docs: |
  data/README.md
  example-plugin/
nav:
  - index.md
  - install.md
  - Command line: [examples.md, cli.md, files.md]
  - Outliers: [detectors.md, auto.md, thresholds.md, accuracy.md]
  - Groups and preparation: [clustering.md, preprocessing.md]
  - In practice: [plots.md, large-data.md, speed.md, migrating.md]
  - Extending: [plugins.md, architecture.md]
  - Reference: [api.md]
validation:
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths:
            - packages/fd-cluster/src
            - packages/fd-core/src
            - packages/fd-outlier/src
            - packages/fd-thresh/src
            - packages/fdkit/src
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_source: false
            extensions: [tools/docs_exports.py]
