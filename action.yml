name: tangram-gen
description: Check that generated clients are current, or run any other tangram-gen command.

inputs:
  args:
    description: The command and its arguments, quoted as in a shell. Nothing in them is expanded.
    default: generate --check
  working-directory:
    description: The folder to run in.
    default: .

runs:
  using: composite
  steps:
    # The job's own Go is left as it is. From 1.21 on, it fetches the toolchain that the build needs.
    - name: Look for Go
      id: go
      shell: bash
      run: |
        echo "GOTOOLCHAIN=${GOTOOLCHAIN-}" > "$RUNNER_TEMP/tangram-gen.env"
        if [ -z "$(cd "$RUNNER_TEMP" && go env GOTOOLCHAIN 2> /dev/null)" ]; then echo "missing=true" >> "$GITHUB_OUTPUT"; fi
    - uses: actions/setup-go@v6
      if: steps.go.outputs.missing
      with:
        go-version: "1.26"
        cache: false
    - name: Restore GOTOOLCHAIN, which setup-go sets for the whole job
      if: steps.go.outputs.missing
      shell: bash
      run: cat "$RUNNER_TEMP/tangram-gen.env" >> "$GITHUB_ENV"
    - name: Build tangram-gen
      shell: bash
      env:
        GOTOOLCHAIN: auto
        TANGRAM_GEN_ARGS: ${{ inputs.args }}
      run: |
        programs=./cmd/tangram-gen
        case "$TANGRAM_GEN_ARGS" in script*) programs=./cmd/... ;; esac # scripts run in tangram-gateway
        go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/tangram-gen/" "$programs"
        echo "$RUNNER_TEMP/tangram-gen" >> "$GITHUB_PATH"
    - name: Run tangram-gen
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TANGRAM_GEN_ARGS: ${{ inputs.args }}
      # xargs splits the words without running any of them, but hides the exit status, so it only splits.
      run: |
        xargs true <<< "$TANGRAM_GEN_ARGS" # an open quote stops the step here, and does not drop the words after it
        words=()
        while IFS= read -r -d '' word; do words+=("$word"); done < <(xargs printf '%s\0' <<< "$TANGRAM_GEN_ARGS")
        "$RUNNER_TEMP/tangram-gen/tangram-gen" "${words[@]}"
