name: causalcheck
description: Check accelerator designs for hangs, races and broken orders.

inputs:
  paths:
    description: Files and directories to check, one per line.
    default: .
  options:
    description: More options of `causalcheck check`, separated by spaces.
    default: ''
  sarif:
    description: Also write a SARIF report to this file.
    default: ''
  html:
    description: Also write an HTML report to this file.
    default: ''

runs:
  using: composite
  steps:
    - name: Build causalcheck, unless it is installed
      shell: bash
      run: |
        if ! command -v causalcheck >/dev/null; then
          root=$(cd "$GITHUB_ACTION_PATH/../../.." && pwd)
          "$root/scripts/run" --version
          echo "$root/build/release" >>"$GITHUB_PATH"
        fi
    - name: Check the designs
      shell: bash
      # Inputs pass through the environment, so that they are never read as shell code.
      env:
        PATHS: ${{ inputs.paths }}
        OPTIONS: ${{ inputs.options }}
        SARIF: ${{ inputs.sarif }}
        HTML: ${{ inputs.html }}
      run: |
        mapfile -t paths < <(grep -v '^\s*$' <<<"$PATHS")
        read -r -a options <<<"${OPTIONS//$'\n'/ }"
        if [[ -n $SARIF ]]; then options+=(--report "sarif=$SARIF"); fi
        if [[ -n $HTML ]]; then options+=(--report "html=$HTML"); fi
        causalcheck check --format github "${options[@]}" -- "${paths[@]}"
