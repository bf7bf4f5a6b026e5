# Your own detector instead of headcue's. Copy this file to replace any other service.
services:
  nod:
    profiles: [replaced]
  my-nod:
    image: ${NOD_IMAGE:?Set NOD_IMAGE in .env to the image of your detector.}
    init: true
    restart: unless-stopped
    dns_opt: ["timeout:1", "attempts:1"]
    environment:
      HEADCUE_BUS__HOST: broker # subscribe at tcp://broker:5556, and publish to tcp://broker:5555
