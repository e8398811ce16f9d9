load_from:
  - python_module:
      module_name: phoneshell_pipeline.definitions
      location_name: phoneshell
