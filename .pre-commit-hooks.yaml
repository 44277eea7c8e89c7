- id: causalcheck
  name: causalcheck
  description: Check accelerator designs for hangs, races and broken orders.
  # causalcheck must be on the PATH.
  language: system
  entry: causalcheck check --discover --quiet
  files: '(?i)\.(mlir|ptx|json)$'
  # It runs its own jobs, and a suppression is only unused if no file of the run uses it.
  require_serial: true
