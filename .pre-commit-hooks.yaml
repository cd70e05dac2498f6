- id: torchfix-check
  name: torchfix check
  description: Report bugs in PyTorch training code.
  entry: torchfix check --force-exclude
  language: python
  types_or: [python, jupyter]
  # One process reads the project once, and uses every core itself.
  require_serial: true
  minimum_pre_commit_version: "2.9.2"

- id: torchfix-apply
  name: torchfix apply
  description: Make the safe fixes for bugs in PyTorch training code.
  entry: torchfix apply --force-exclude
  language: python
  types_or: [python, jupyter]
  require_serial: true
  minimum_pre_commit_version: "2.9.2"
