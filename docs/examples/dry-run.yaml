# yaml-language-server: $schema=../../config.schema.json
apiVersion: gleaner/v1
dryRun: true # reports, and deletes nothing
collectors:
  - use: finished-pods
  - use: finished-jobs
  - use: ttl
