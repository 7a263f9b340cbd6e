version: 2
project_name: tangram-gen

builds:
  - &program
    id: tangram-gen
    main: ./cmd/tangram-gen
    binary: tangram-gen
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=true] # --version prints the tag that Go stamps
    ldflags: [-s -w]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: tangram-gateway
    main: ./cmd/tangram-gateway
    binary: tangram-gateway

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, CHANGELOG.md, CONTRIBUTING.md, docs/*.md, docs/guides/*, docs/reference/*]

checksum:
  name_template: checksums.txt
