name: test

on: pull_request

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: terraformrunner/terraform-runner@v1.2.3 # the tag of a release
        with:
          run: tfrunner test ./...
