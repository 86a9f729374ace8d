# A GitHub Actions workflow for a repository with this program in ./release-gate and a root module
# in ./infra. Copy it to .github/workflows/, and give both jobs the backend's and providers' credentials.
name: release

on:
  push:
    branches: [main]

permissions:
  contents: read

concurrency: release

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      digest: ${{ steps.plan.outputs.digest }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go build -o gate ./release-gate
      - id: plan
        run: |
          digest=$(./gate plan -dir infra -out release)
          echo "digest=$digest" >> "$GITHUB_OUTPUT"
      - if: ${{ !cancelled() && hashFiles('release/plan.md') != '' }}
        run: cat release/plan.md >> "$GITHUB_STEP_SUMMARY"
      # The reports mask secrets, but the saved plan holds them. Whoever can read
      # the repository can read its artifacts, so it must be private.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: release
          path: release
          retention-days: 3

  apply:
    needs: plan
    runs-on: ubuntu-latest
    environment: production # its required reviewers read the plan's summary, and approve
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: release
      - run: go build -o gate ./release-gate
      # exec lets the signal for a cancelled job reach the program.
      - run: exec ./gate apply -dir infra -out release -digest "$DIGEST"
        env:
          DIGEST: ${{ needs.plan.outputs.digest }}
