# Opens the encrypted ports to other machines that hold a key from `headcue keys add`.
services:
  broker:
    environment:
      HEADCUE_BUS__KEYS: /keys
    volumes: ["${KEYS:-~/.config/headcue/keys}:/keys:ro"]
    ports: ["5565-5568:5565-5568"]
