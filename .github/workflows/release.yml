# Builds every package for a version's tag, and keeps them with the workflow's run. Publishing is left to a maintainer.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  packages:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 300
    steps:
      - name: Install what the other steps need
        run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates curl git
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag is the project's version
        if: github.ref_type == 'tag'
        run: grep -F "project(KernelTrail VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Build the packages
        run: ./quickstart build && packaging/release
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: dist/
          if-no-files-found: error
      - name: Gather what the Mac cannot get itself
        shell: bash
        run: |
          source packaging/common.sh
          fetch_debian_sources "$PWD/build-for-macos" protozero qcustomplot
          cp dist/kerneltrail-headless-*.tar.gz build-for-macos
      - uses: actions/upload-artifact@v4
        with:
          name: for-macos
          path: build-for-macos/
          retention-days: 1

  macos:
    needs: packages
    runs-on: macos-15
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: for-macos
          path: build-for-macos
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Build, test and pack
        run: packaging/macos build-for-macos
      - uses: actions/upload-artifact@v4
        with:
          name: macos
          path: |
            dist/
            build-macos/screenshot.png
          if-no-files-found: error
