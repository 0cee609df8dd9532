# docs/install.md describes what this builds.
version: 2
project_name: hivegate
dist: bin/dist

env: [CGO_ENABLED=0]

before:
  hooks: [packaging/completions.sh bin/completions]

builds:
  - main: ./cmd/hivegate
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true] # Go stamps the version from git, whatever GOFLAGS says.
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - wrap_in_directory: true
    files:
      - README*
      - docs
      - examples
      - deploy/*
      - { src: packaging/hivegate.yaml, strip_parent: true }
      - { src: packaging/hivegate.service, strip_parent: true }
      - { src: bin/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    description: Gateway for HiveServer2 that reruns failed statements when that is safe
    maintainer: hivegate
    section: database
    contents:
      - { src: packaging/hivegate.yaml, dst: /etc/hivegate/hivegate.yaml, type: config|noreplace, file_info: { mode: 0644 } }
      - { src: packaging/hivegate.service, dst: /usr/lib/systemd/system/hivegate.service, file_info: { mode: 0644 } }
      - { src: packaging/hivegate.sysusers, dst: /usr/lib/sysusers.d/hivegate.conf, file_info: { mode: 0644 } }
      - { src: bin/completions/hivegate.bash, dst: /usr/share/bash-completion/completions/hivegate }
      - { src: bin/completions/hivegate.fish, dst: /usr/share/fish/vendor_completions.d/hivegate.fish }
      - { src: bin/completions/_hivegate, dst: /usr/share/zsh/vendor-completions/_hivegate, packager: deb }
      - { src: bin/completions/_hivegate, dst: /usr/share/zsh/site-functions/_hivegate, packager: rpm }
      # rpm removes only the folders that a package lists, as `dir` and `tree` do.
      - { dst: /etc/hivegate, type: dir, file_info: { mode: 0755 } }
      - { dst: /usr/share/doc/hivegate, type: dir, file_info: { mode: 0755 } }
      - { src: docs, dst: /usr/share/doc/hivegate/docs, type: tree }
      - { src: examples, dst: /usr/share/doc/hivegate/examples, type: tree }
      - { src: deploy, dst: /usr/share/doc/hivegate/deploy, type: tree }
    scripts:
      postinstall: packaging/postinstall.sh
      preremove: packaging/preremove.sh

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  disable: true
