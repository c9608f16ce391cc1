version: v2
lint:
  use: [STANDARD]
  # The service is `rigcast.v1.Rigcast`.
  except: [SERVICE_SUFFIX]
breaking:
  use: [FILE]
