site_name: fdkit
theme: readthedocs
exclude_docs: |
  data/README.md
  example-plugin/
nav:
  - index.md
  - install.md
  - Tasks: [logs.md, fleets.md, spectra.md, clustering.md, alignment.md, plugins.md]
  - Input and output: [cli.md, files.md, log-files.md, plots.md, large-data.md]
  - Methods: [context.md, auto.md, detectors.md, thresholds.md, preprocessing.md]
  - Measurements: [accuracy.md, speed.md]
  - Reference: [api.md, migrating.md, architecture.md]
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
