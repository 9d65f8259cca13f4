# Gives the node of compose.yaml an NVIDIA GPU, and makes it fail rather than fall back to the CPU.
services:
  hitstream:
    # The runtime mounts more of Vulkan's files than a device request alone does.
    runtime: nvidia
    environment:
      HITSTREAM_REQUIRE_HARDWARE: 'true'
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
