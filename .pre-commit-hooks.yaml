- id: tfrepro-check
  name: tfrepro check
  description: Says what in your code fails on a TensorFlow release. It needs no TensorFlow.
  entry: tfrepro check
  args: [--tf, latest]
  language: python
  types_or: [python, jupyter]
  require_serial: true
