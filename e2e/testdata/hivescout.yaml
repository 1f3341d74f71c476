exclude:
  - "scratch"

tables:
  - path: "items/{version}"
