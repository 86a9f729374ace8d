# A GitHub Actions workflow for a repository with a root module in ./infra and its rules in ./rules.hcl.
# Copy it to .github/workflows/, and give both jobs the backend's and providers' credentials.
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
      # The report becomes the job's summary, each failure an annotation, and the digest this step's output.
      # exec lets the signal for a cancelled job reach tfrunner.
      - id: plan
        uses: terraformrunner/terraform-runner@v1.2.3 # the tag of a release
        with:
          run: |
            exec tfrunner plan infra -out release/tfplan -rules rules.hcl -lock-timeout 5m \
              -title Release -report release/plan.html -report release/junit.xml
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
      - uses: actions/download-artifact@v4
        with:
          name: release
          path: release
      - uses: terraformrunner/terraform-runner@v1.2.3 # the tag of a release
        with:
          run: exec tfrunner apply infra release/tfplan -digest "$DIGEST" -lock-timeout 5m
        env:
          DIGEST: ${{ needs.plan.outputs.digest }}
