- id: tangram-gen
  name: tangram-gen
  description: Fails if the output that tangram-gen.yaml describes is stale, edited, missing or left over.
  language: golang
  entry: tangram-gen generate --check
  pass_filenames: false
  always_run: true
