version: 2
project_name: mixwell

before:
  hooks: [go run ./internal/notices]

builds:
  - main: ./cmd/mixwell
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    # The version comes from the tag, which the Go toolchain records by itself.
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, CHANGELOG.md, LICENSE, NOTICES.txt, docs, clients]

checksum:
  name_template: checksums.txt
