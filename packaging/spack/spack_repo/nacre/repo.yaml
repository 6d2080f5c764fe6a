repo:
  namespace: nacre
  api: v2.0
