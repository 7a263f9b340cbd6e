# Only what does the job of our client. By default ogen also writes a server and links OpenTelemetry.
generator:
  features:
    disable_all: true
    enable: [paths/client, client/request/validation]
