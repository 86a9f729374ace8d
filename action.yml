name: tfrunner
description: Install tfrunner, run your commands with its cache, and always destroy what they left.

inputs:
  run:
    description: The commands to run, in Bash, such as `tfrunner test ./...` or `go test ./...`.
    required: true
  working-directory:
    description: Where the commands run.
    default: .
  version:
    description: The release to install, such as v1.2.3, or latest. The default is the tag after the @ in `uses`.
  download-url:
    description: A site laid out like the project's releases on GitHub.
    default: https://github.com/terraformrunner/terraform-runner/releases
  cache:
    description: >-
      Whether to keep providers, modules and downloaded Terraform between runs. Any pull request can read the cache,
      so it is off in a public repository. Turn it on there if all that you install is public.
    default: ${{ github.event.repository.private == true }}

outputs:
  digest:
    description: The digest of the plan that `tfrunner plan` saved last, for `tfrunner apply`.
    value: ${{ steps.run.outputs.digest }}

# A composite action has no step that runs when the job ends, so the commands run inside it, before the sweep.
runs:
  using: composite
  steps:
    - id: install
      name: Install tfrunner
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/action/install.sh"
      env:
        VERSION: ${{ inputs.version || github.action_ref }}
        DOWNLOAD_URL: ${{ inputs.download-url }}

    # Only what init installs is cached. Sandboxes hold state and secrets, and stay on the machine.
    - id: restore
      if: inputs.cache == 'true'
      uses: actions/cache/restore@v4
      with:
        path: |
          ${{ steps.install.outputs.home }}/init
          ${{ steps.install.outputs.home }}/terraform
        key: tfrunner-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-
        restore-keys: tfrunner-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-

    # With exec, the signal for a cancelled job reaches the command.
    - id: run
      name: Run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: exec bash -eo pipefail -c "${COMMANDS:?set the input run to the commands}"
      env:
        COMMANDS: ${{ inputs.run }}

    - name: Sweep
      if: always() && steps.install.outcome == 'success'
      shell: bash
      run: exec tfrunner sweep

    # The key comes from what the cache holds, so it is saved again only when that has changed.
    - id: content
      if: ${{ !cancelled() && steps.restore.outcome == 'success' }}
      shell: bash
      run: |
        cd "$TFRUNNER_HOME"
        shopt -s nullglob
        entries=(init/providers/* init/modules/* terraform/*/*)
        if [ ${#entries[@]} -gt 0 ]; then
          echo "key=$PREFIX$(echo "${entries[*]}" | cksum | tr ' ' -)" >>"$GITHUB_OUTPUT"
        fi
      env:
        PREFIX: ${{ steps.restore.outputs.cache-primary-key }}

    - if: ${{ !cancelled() && steps.content.outputs.key && steps.content.outputs.key != steps.restore.outputs.cache-matched-key }}
      uses: actions/cache/save@v4
      with:
        path: |
          ${{ steps.install.outputs.home }}/init
          ${{ steps.install.outputs.home }}/terraform
        key: ${{ steps.content.outputs.key }}
